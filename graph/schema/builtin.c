/* The schemas of the documents that the compiler itself reads, written in SimpleSchema. */
#include "base/json.h"
#include "graph/schema/schema.h"
#include "graph/yaml/yaml.h"

#include <pthread.h>

#define TYPE_AND_METADATA                                                                          \
    "  apiVersion: string\n"                                                                       \
    "  kind: string\n"                                                                             \
    "  metadata: ObjectMeta\n"

static const char declarations[] =
    "String: string\n"
    "Boolean: boolean\n"
    "Texts: map[string]string\n"
    "Aws: {accountID: string, region: string, partition: string}\n"
    "Condition:\n"
    "  {type: string, status: string, reason: string, message: string,\n"
    "   lastTransitionTime: string, observedGeneration: integer}\n"
    "OwnerReference:\n"
    "  {apiVersion: string, kind: string, name: string, uid: string, controller: boolean,\n"
    "   blockOwnerDeletion: boolean}\n"
    "ObjectMeta:\n"
    "  {name: string, namespace: string, labels: Texts, annotations: Texts, uid: string,\n"
    "   generateName: string, generation: integer, resourceVersion: string, selfLink: string,\n"
    "   creationTimestamp: string, deletionTimestamp: string, finalizers: '[]string',\n"
    "   deletionGracePeriodSeconds: integer, ownerReferences: '[]OwnerReference',\n"
    "   managedFields: '[]object'}\n"
    "ConfigMap:\n" TYPE_AND_METADATA "  data: Texts\n"
    "  binaryData: Texts\n"
    "  immutable: boolean\n"
    "Secret:\n" TYPE_AND_METADATA "  type: string\n"
    "  data: Texts\n"
    "  stringData: Texts\n"
    "  immutable: boolean\n"
    "Requirement: {key: string, operator: string, values: '[]string'}\n"
    "ExternalRef:\n"
    "  apiVersion: string\n"
    "  kind: string\n"
    "  metadata:\n"
    "    name: string\n"
    "    namespace: string\n"
    "    annotations: Texts\n"
    "    selector: {matchLabels: Texts, matchExpressions: '[]Requirement'}\n"
    "Resource:\n"
    "  id: string | required=true\n"
    "  template: object\n"
    "  externalRef: object\n"
    "  readyWhen: '[]string'\n"
    "  includeWhen: '[]string'\n"
    "  forEach: '[]Texts'\n"
    "ResourceGraph:\n" TYPE_AND_METADATA "  spec:\n"
    "    params: object\n"
    "    resources: '[]Resource | required=true'\n"
    "    outputs: object\n"
    "    serviceAccountName: string\n"
    "    approval: string | enum=auto,manual\n"
    "PrinterColumn:\n"
    "  name: string | required=true\n"
    "  type: string | required=true enum=string,integer,number,boolean,date\n"
    "  jsonPath: string | required=true\n"
    "  description: string\n"
    "  format: string\n"
    "  priority: integer\n"
    "Schema:\n"
    "  apiVersion: string | required=true pattern=\"^v[0-9]+((alpha|beta)[0-9]+)?$\"\n"
    "  kind: string | required=true pattern=\"^[A-Z][a-zA-Z0-9]{0,62}$\"\n"
    "  group: string\n"
    "  scope: string | enum=Namespaced,Cluster\n"
    "  spec: object\n"
    "  types: object\n"
    "  status: object\n"
    "  additionalPrinterColumns: '[]PrinterColumn'\n"
    "  shortNames: '[]string'\n"
    "  categories: '[]string'\n"
    "  metadata: {labels: Texts, annotations: Texts}\n"
    "ResourceGraphDefinition:\n" TYPE_AND_METADATA "  spec:\n"
    "    schema: Schema | required=true\n"
    "    resources: '[]Resource'\n";

static json_t *schemas;

static void compile_declarations(void)
{
    json_auto_t *types = NULL, *problems = json_array();
    struct error err;
    if (!yaml_read_value("built-in schemas", declarations, sizeof declarations - 1, &types, &err))
        return;
    schemas = simple_schema_compile(types, types, NULL, problems);

    /* Expressions see these as bytes, as they do in kro. */
    json_put(schemas, "properties.Secret.properties.data.additionalProperties.format",
             json_string("byte"));
    json_put(schemas, "properties.ConfigMap.properties.binaryData.additionalProperties.format",
             json_string("byte"));
}

const json_t *schema_builtin(const char *name)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, compile_declarations);
    return schema_member(schemas, name);
}
