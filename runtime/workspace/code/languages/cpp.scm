(comment) @comment
(field_declaration_list (access_specifier) @section)

[(preproc_include path: (_)) (using_declaration)] @import

(function_definition type: (_)? @type declarator: [
  (function_declarator declarator: (_) @name)
  (pointer_declarator declarator: (function_declarator declarator: (_) @name))
  (pointer_declarator declarator: (pointer_declarator declarator: (function_declarator declarator: (_) @name)))
  (reference_declarator (function_declarator declarator: (_) @name))
]) @definition.function
(field_declaration type: (_) @type declarator: [
  (function_declarator declarator: (field_identifier) @name)
  (pointer_declarator declarator: (function_declarator declarator: (field_identifier) @name))
  (reference_declarator (function_declarator declarator: (field_identifier) @name))
]) @definition.function @bodiless
(declaration type: (_)? @type declarator: [
  (function_declarator declarator: (identifier) @name)
  (pointer_declarator declarator: (function_declarator declarator: (identifier) @name))
  (reference_declarator (function_declarator declarator: (identifier) @name))
]) @definition.function @bodiless
(class_specifier name: (_) @name body: (_)) @definition.class
(struct_specifier name: (_) @name body: (_)) @definition.struct
(union_specifier name: (_) @name body: (_)) @definition.struct
(enum_specifier name: (_) @name body: (_)) @definition.enum
(enumerator name: (_) @name) @definition.variant
(type_definition type: (_) @type declarator: [(type_identifier) @name (pointer_declarator declarator: (type_identifier) @name)]) @definition.type
(alias_declaration name: (_) @name type: (_) @type) @definition.type
(namespace_definition name: (_) @name) @definition.namespace
(preproc_function_def name: (_) @name value: (_)? @body) @definition.macro
(preproc_def name: (_) @name value: (_)) @definition.macro
(field_declaration type: (_) @type declarator: [
  (field_identifier) @name
  (pointer_declarator declarator: (field_identifier) @name)
  (reference_declarator (field_identifier) @name)
]) @definition.field
(declaration type: (_) @type declarator: [
  (identifier) @name
  (pointer_declarator declarator: (identifier) @name)
  (array_declarator declarator: (identifier) @name)
  (init_declarator declarator: [
    (identifier) @name
    (pointer_declarator declarator: (identifier) @name)
    (reference_declarator (identifier) @name)
    (array_declarator declarator: (identifier) @name)
  ] value: (_) @value @body)
]) @definition.variable

[(function_definition) (lambda_expression) (compound_statement) (for_statement) (for_range_loop)] @scope

(parameter_declaration type: (_) @type declarator: [
  (identifier) @local
  (pointer_declarator declarator: (identifier) @local)
  (reference_declarator (identifier) @local)
])
(parenthesized_declarator (pointer_declarator declarator: (identifier) @local))
(optional_parameter_declaration type: (_) @type declarator: (identifier) @local)
(for_range_loop type: (_) @type declarator: [(identifier) @local (reference_declarator (identifier) @local)])
(preproc_params (identifier) @ignore)
(template_function name: (_) @ignore)

(base_class_clause [(type_identifier) (qualified_identifier) (template_type)] @reference.extends)
(new_expression type: (_) @reference.instantiates)
(call_expression function: [(identifier) (qualified_identifier) (field_expression) (template_function)] @reference.calls)
(function_definition type: (type_identifier) @reference.returns)
(type_identifier) @reference.type_of
[(identifier) (qualified_identifier) (field_expression)] @reference.references
