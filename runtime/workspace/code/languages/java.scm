[(line_comment) (block_comment)] @comment

(package_declaration [(identifier) (scoped_identifier)] @package)
(import_declaration) @import

(class_declaration name: (_) @name) @definition.class
(record_declaration name: (_) @name) @definition.class
(interface_declaration name: (_) @name) @definition.interface
(annotation_type_declaration name: (_) @name) @definition.interface
(enum_declaration name: (_) @name) @definition.enum
(enum_constant name: (_) @name) @definition.variant
(method_declaration type: (_) @type name: (_) @name) @definition.method
(constructor_declaration name: (_) @name) @definition.method
(field_declaration type: (_) @type declarator: (variable_declarator name: (_) @name value: (_)? @body)) @definition.field
(constant_declaration type: (_) @type declarator: (variable_declarator name: (_) @name value: (_)? @body)) @definition.field
(record_declaration parameters: (formal_parameters (formal_parameter type: (_) @type name: (_) @name) @definition.field))

[(method_declaration) (constructor_declaration) (lambda_expression) (block) (for_statement) (enhanced_for_statement) (catch_clause) (try_with_resources_statement)] @scope
(object_creation_expression (class_body) @scope.unbound)

(formal_parameter type: (_) @type name: (_) @local)
(spread_parameter (variable_declarator name: (_) @local))
(catch_formal_parameter name: (_) @local)
(local_variable_declaration type: (_) @type declarator: (variable_declarator name: (_) @local value: (_)? @value))
(enhanced_for_statement type: (_) @type name: (_) @local)
(resource type: (_) @type name: (_) @local value: (_) @value)
(lambda_expression parameters: (identifier) @local)
(inferred_parameters (identifier) @local)

(marker_annotation name: (_) @reference.decorates)
(annotation name: (_) @reference.decorates)
(superclass (_) @reference.extends)
(extends_interfaces (type_list (_) @reference.extends))
(super_interfaces (type_list (_) @reference.implements))
(object_creation_expression type: (_) @reference.instantiates)
(method_invocation object: (_) @receiver name: (_) @reference.calls)
(method_invocation !object name: (_) @reference.calls)
(method_reference . (_) @receiver (identifier) @reference.references .)
(method_declaration type: (type_identifier) @reference.returns)
[(type_identifier) (scoped_type_identifier)] @reference.type_of
[(identifier) (field_access) (scoped_identifier)] @reference.references
