--- about: Run the project's tests until they pass, and say when they do
--- capabilities: mise.run
--- usage: flag "--task <TASK>" help="A mise task; the project's test command unless given"
--- usage: args_override_self #false

type State = { failures: number? }

local function run(args: { task: string? }): (nil, number)
	local result: TaskResult = if args.task then mise.run(args.task) else mise.test()
	local command = table.concat(result.command, " ")
	local state: State = joue.state.get()
	local failures = state.failures or 0

	joue.state.set({ failures = if result.ok then 0 else failures + 1 })
	if result.ok then
		print(`{command} passes{if failures > 0 then `, on try {failures + 1}` else ""}`)
		joue.stop()
		return nil, joue.exit.ok
	elseif failures == 0 then
		print(`{command} fails; you will hear when it passes\n{table.concat(result.tail, "\n")}`)
	end
	return nil, joue.exit.waiting
end

local function tests(exit_code: number, state: State)
	local result = { ok = exit_code == 0, exit_code = exit_code, command = { "npm", "test" }, tail = { "1 failed" } }
	return { mise = { test = result }, state = state }
end

return {
	run = run,
	examples = {
		{ name = "the first failure is told", fixture = tests(1, {}), exit = 20, output = { "fails", "1 failed" } },
		{ name = "later ones are not", fixture = tests(1, { failures = 1 }), exit = 20, json = { output = "" } },
		{ name = "the pass is", fixture = tests(0, { failures = 2 }), output = "npm test passes, on try 3" },
	},
}
