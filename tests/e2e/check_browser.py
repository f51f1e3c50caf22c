"""`make test-browser`: the HTML plan is drawn, and answers clicks, in Chromium."""

import html
import json
import re
import subprocess

from support.manifests import graph
from support.nodes import queue, role
from support.waiting import DEADLINE_SECONDS

HOSTILE = '</script><img src=x onerror="document.body.remove()">'

# Clicks whatever is on top at the middle of each node, as a pointer would, and notes what it sees.
VISITOR = """<script>
const seen = {};
for (const button of document.querySelectorAll("button")) {
  const box = button.getBoundingClientRect();
  document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2).click();
  const edges = [...document.querySelectorAll("path")];
  seen[button.title] = {
    label: button.innerText,
    left: box.left,
    colour: getComputedStyle(button).borderLeftColor,
    panel: document.querySelector("aside").innerText,
    edges: edges.filter((edge) => getComputedStyle(edge).display !== "none").length,
  };
}
document.body.appendChild(document.createElement("output")).textContent = JSON.stringify(seen);
</script>"""


def visit(stackctl, page):
    file = stackctl.folder / stackctl.write("plan.html", page + VISITOR)
    browser = subprocess.run(
        [
            "chromium",
            "--headless",
            "--no-sandbox",  # it has none as root, or in most containers
            "--disable-gpu",
            "--disable-background-networking",
            "--host-resolver-rules=MAP * ~NOTFOUND",
            "--window-size=1600,900",
            "--dump-dom",
            file.as_uri(),
        ],
        env=stackctl.environment,
        capture_output=True,
        text=True,
        timeout=DEADLINE_SECONDS,
    )
    found = re.search(r"<output>(.*)</output>", browser.stdout)
    assert found, browser.stdout + browser.stderr
    return json.loads(html.unescape(found[1]))


def test_each_node_has_its_place_and_colour_and_shows_its_changes(stackctl, cloud):
    def jobs(delay):
        return queue("jobs", delaySeconds=delay, tags={"role": "${app.status.roleID}"})

    stackctl.apply(graph("s", role("app"), jobs("5"), role("old", name="old", description="a")))
    wanted = graph(
        "s",
        role("app"),
        jobs("10"),
        role("new", name="new", description="${app.status.roleID} ${jobs.status.queueURL}"),
        role("old", name="old", description=HOSTILE),
    )
    seen = visit(stackctl, stackctl("plan", wanted, "-o", "html").stdout)

    assert seen["app"]["left"] < seen["jobs"]["left"] < seen["new"]["left"]
    assert len({seen[node]["colour"] for node in ("app", "jobs", "new")}) == 3
    assert seen["jobs"]["colour"] == seen["old"]["colour"]
    assert seen["app"]["label"] == "app\nunchanged · Role"
    assert 'spec.delaySeconds: "5" -> "10"' in seen["jobs"]["panel"]
    assert "delaySeconds" not in seen["new"]["panel"]
    assert json.dumps(HOSTILE) in seen["old"]["panel"]
    # The edge from app to new is implied by the way through jobs.
    assert (seen["old"]["edges"], seen["new"]["edges"]) == (2, 3)
