(comment) @comment

(package_clause (_) @package)
(import_spec) @import

(function_declaration name: (_) @name result: (parameter_list . (parameter_declaration type: (_) @type))) @definition.function
(function_declaration name: (_) @name result: (_)? @type) @definition.function
(method_declaration receiver: (parameter_list (parameter_declaration type: (_) @owner)) name: (_) @name result: (parameter_list . (parameter_declaration type: (_) @type))) @definition.method
(method_declaration receiver: (parameter_list (parameter_declaration type: (_) @owner)) name: (_) @name result: (_)? @type) @definition.method
(type_spec name: (_) @name type: (struct_type (_) @body)) @definition.struct
(type_spec name: (_) @name type: (interface_type "{" @body)) @definition.interface
(type_spec name: (_) @name) @definition.type
(type_alias name: (_) @name type: (_) @type) @definition.type
(method_elem name: (_) @name result: (_)? @type) @definition.method
(type_spec type: (struct_type (field_declaration_list (field_declaration name: (_) @name type: (_) @type) @definition.field)))
(const_spec name: (identifier) @name) @definition.constant
(var_spec name: (identifier) @name type: (_)? @type value: (expression_list . (_) @value)? @body) @definition.variable

[
  (function_declaration) (method_declaration) (method_elem) (func_literal) (function_type) (block) (if_statement)
  (for_statement) (expression_switch_statement) (type_switch_statement)
] @scope

(parameter_declaration name: (_) @local type: (_) @type)
(variadic_parameter_declaration name: (_) @local)
(short_var_declaration left: (expression_list . (identifier) @local) right: (expression_list . (_) @value))
(short_var_declaration left: (expression_list (identifier) @local))
(range_clause left: (expression_list (identifier) @local))
(type_switch_statement alias: (expression_list (identifier) @local))
(keyed_element . (literal_element (identifier) @ignore))

(field_declaration !name type: (_) @reference.extends)
(interface_type (type_elem (_) @reference.extends))
(composite_literal type: [(type_identifier) (qualified_type)] @reference.instantiates)
(call_expression function: [(identifier) (selector_expression)] @reference.calls)
(_ result: (type_identifier) @reference.returns)
[(type_identifier) (qualified_type)] @reference.type_of
[(identifier) (selector_expression)] @reference.references
