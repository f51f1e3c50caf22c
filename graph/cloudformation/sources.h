/* CloudFormation templates and CDK's cloud assemblies as input. Each template becomes a
 * ResourceGraph, which is what the rest of the compiler sees and what a revision stores. */
#pragma once
#include "graph/compile/report.h"

struct project;

/* A template that is to be a stack. It owns `artifact`. */
struct template_source {
    struct yaml_file *file;
    const struct yaml_document *document;
    /* From an assembly: {id, name, folder, root, account?, region?, dependencies, assets,
     * isProtected}. Else NULL. */
    json_t *artifact;
};

bool directory_is_assembly(const char *path);
void project_add_assembly(struct project *project, const char *path,
                          struct diagnostics *diagnostics);
/* Adds a document for each template. */
void project_convert_templates(struct project *project, struct diagnostics *diagnostics);
void project_drop_templates(struct project *project);
/* The name by which expressions know a node of a template, which the caller frees. */
char *template_variable(const char *id) NEVER_NULL;
