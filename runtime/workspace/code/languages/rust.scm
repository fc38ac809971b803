[(line_comment) (block_comment)] @comment
(attribute_item) @attribute

(use_declaration) @import

(function_item name: (_) @name return_type: (_)? @type) @definition.function
(function_signature_item name: (_) @name return_type: (_)? @type) @definition.function
(struct_item name: (_) @name) @definition.struct
(union_item name: (_) @name) @definition.struct
(enum_item name: (_) @name) @definition.enum
(enum_variant name: (_) @name) @definition.variant
(trait_item name: (_) @name) @definition.trait
(type_item name: (_) @name type: (_) @type) @definition.type
(associated_type name: (_) @name) @definition.type
(impl_item type: (_) @name) @definition.impl
(mod_item name: (_) @name body: (_) @scope) @definition.namespace
(mod_item name: (_) @name !body) @definition.namespace @bodiless
(const_item name: (_) @name type: (_) @type value: (_)? @body) @definition.constant
(static_item name: (_) @name type: (_) @type value: (_)? @body) @definition.variable
(macro_definition name: (_) @name . (_) @body) @definition.macro
(struct_item body: (field_declaration_list (field_declaration name: (_) @name type: (_) @type) @definition.field))

[(function_item) (function_signature_item) (closure_expression) (block) (match_arm) (for_expression) (if_expression) (while_expression)] @scope

(parameter pattern: (identifier) @local type: (_) @type)
(let_declaration pattern: (identifier) @local type: (_)? @type value: (_)? @value)
(closure_parameters (identifier) @local)
(for_expression pattern: (identifier) @local)
(tuple_pattern (identifier) @local)
(tuple_struct_pattern type: (_) (identifier) @local)
(shorthand_field_identifier) @local
(type_parameter name: (_) @local)

(impl_item trait: (_) @reference.implements)
(trait_item bounds: (trait_bounds (_) @reference.extends))
(struct_expression name: (_) @reference.instantiates)
(call_expression function: [(identifier) (scoped_identifier) (field_expression)] @reference.calls)
(generic_function function: (_) @reference.calls)
(macro_invocation macro: (_) @reference.calls)
(token_tree (identifier) @reference.calls @token . (token_tree . "("))
(token_tree (identifier) @reference.references @token)
(function_item return_type: (type_identifier) @reference.returns)
[(type_identifier) (scoped_type_identifier)] @reference.type_of
[(identifier) (scoped_identifier) (field_expression)] @reference.references
