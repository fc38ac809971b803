(comment) @comment
((identifier) @section (#any-of? @section "public" "protected" "private"))

(call !receiver method: (identifier) @_require arguments: (argument_list . (string)) (#any-of? @_require "require" "require_relative" "load")) @import

(class name: (_) @name) @definition.class
(module name: (_) @name) @definition.namespace
(method name: (_) @name) @definition.function
(singleton_method name: (_) @name) @definition.function
(assignment left: (constant) @name right: (_) @value @body) @definition.constant
(assignment left: (instance_variable) @name right: (_) @value @body) @definition.field

[(method) (singleton_method) (block) (do_block) (lambda)] @scope

(method_parameters (identifier) @local)
(block_parameters (identifier) @local)
(lambda_parameters (identifier) @local)
(optional_parameter name: (_) @local)
(keyword_parameter name: (_) @local)
(splat_parameter name: (_) @local)
(hash_splat_parameter name: (_) @local)
(block_parameter name: (_) @local)
(exception_variable (identifier) @local)
(left_assignment_list (identifier) @local)
(assignment left: (identifier) @local right: (_) @value)
(operator_assignment left: (identifier) @local)

(superclass (_) @reference.extends)
(call !receiver method: (identifier) @_mixin arguments: (argument_list (_) @reference.implements) (#any-of? @_mixin "include" "extend" "prepend"))
(call receiver: [(constant) (scope_resolution)] @reference.instantiates method: (identifier) @ignore (#eq? @ignore "new"))
(call receiver: (_) @receiver method: (_) @reference.calls)
(identifier) @reference.calls
[(constant) (scope_resolution)] @reference.references
