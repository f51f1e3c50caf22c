# The controller's image, and what the tests need for a cluster.

$(OUT)/obj/src/controller/install.o: src/controller/manifests/controller.yaml charts/stackctl/crds/crds.yaml

.PHONY: cluster-tools image test-image test-kro test-rollouts test-soak
test-tools: cluster-tools
cluster-tools:
	@tools/cluster_tools.sh

image: ## Write the controller's OCI image to build/stackctl-image.tar, with no daemon
	@tools/setup.sh image
	@$(MAKE) VARIANT=release all
	@tools/image.sh build/stackctl build/stackctl-image.tar

test-image: image test-tools ## Run the controller from the unpacked image (needs root)
	$(PYTEST) tests/e2e/kubernetes/check_image.py

test-kro: asan-binary ## Compare with kro (KRO=its binary) on CORPUS, and take over from it
	KRO=$(KRO) CORPUS=$(CORPUS) $(PYTEST) tests/e2e/kubernetes/check_kro.py

test-rollouts: test-tools ## Run the tests of rollouts with 200 instances
	@$(MAKE) VARIANT=release all
	FLEET=200 STACKCTL=build/stackctl $(PYTEST) tests/e2e/kubernetes/test_rollouts.py

test-soak: test-tools ## Check that the controller's memory stays flat over 10,000 reconciles
	@$(MAKE) VARIANT=release all
	STACKCTL=build/stackctl $(PYTEST) -s tests/e2e/kubernetes/check_soak.py
