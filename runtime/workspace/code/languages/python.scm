(decorator) @attribute
(block . (expression_statement (string) @docstring))

[(import_statement) (import_from_statement)] @import
(module (expression_statement [(assignment left: (_) @_all) (augmented_assignment left: (_) @_all)] @export) (#eq? @_all "__all__"))
(call function: (attribute object: (identifier) @_all attribute: (_) @_adds) (#eq? @_all "__all__") (#any-of? @_adds "extend" "append")) @export

(function_definition name: (_) @name return_type: (_)? @type) @definition.function
(class_definition name: (_) @name) @definition.class
(assignment left: (identifier) @name type: (_)? @type right: (_)? @value @body) @definition.variable
(assignment left: (attribute object: (identifier) @_self attribute: (_) @name) type: (_)? @type right: (_)? @value @body (#eq? @_self "self")) @definition.field

[(function_definition) (lambda) (list_comprehension) (set_comprehension) (dictionary_comprehension) (generator_expression)] @scope

(parameters (identifier) @local)
(lambda_parameters (identifier) @local)
(typed_parameter (identifier) @local type: (_) @type)
(default_parameter name: (identifier) @local)
(typed_default_parameter name: (_) @local type: (_) @type)
(list_splat_pattern (identifier) @local)
(dictionary_splat_pattern (identifier) @local)
(pattern_list (identifier) @local)
(tuple_pattern (identifier) @local)
(for_statement left: (identifier) @local)
(for_in_clause left: (identifier) @local)
(named_expression name: (_) @local)
(as_pattern . (_) @value alias: (as_pattern_target (identifier) @local))
(keyword_argument name: (_) @ignore)

(decorator [(identifier) (attribute)] @reference.decorates)
(decorator (call function: (_) @reference.decorates))
(class_definition superclasses: (argument_list [(identifier) (attribute)] @reference.extends))
(class_definition superclasses: (argument_list (subscript value: (_) @reference.extends)))
(call function: [(identifier) (attribute)] @reference.calls)
(function_definition return_type: (type [(identifier) (attribute)] @reference.returns))
(type [(identifier) (attribute)] @reference.type_of)
[(identifier) (attribute)] @reference.references
