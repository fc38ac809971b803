--- about: Run only the tests that the changed files reach
--- capabilities: git.read, fs.read, mise.run
--- usage: flag "--base <REV>" help="Also count what was committed since the branch left this commit"
--- usage: flag "--task <TASK>" help="The mise task that takes test files as arguments" default="test"
--- usage: args_override_self #false

type Args = { base: string?, task: string }

local function changed_files(base: string?): { string }
	local files, seen = {}, {}
	local function add(changes: { { path: string, from: string? } })
		for _, change in changes do
			for _, path in { change.path, change.from } do
				if not seen[path] and not path:match("%.md$") then
					seen[path] = true
					-- No file's name may pass for a flag.
					table.insert(files, `./{path}`)
				end
			end
		end
	end
	add(git.state().files)
	if base then
		add(git.diff({ base = `{base}...HEAD`, stat = true }) :: any)
	end
	return files
end

local function run_tests(task: string, tests: { string }, which: string): (nil, number)
	local result = mise.run(task, { args = tests })
	print(`{if result.ok then "passed" else "failed"}: {which}`)
	if not result.ok then
		print(table.concat(result.tail, "\n"))
	end
	return nil, if result.ok then joue.exit.ok else joue.exit.failed
end

local function run(args: Args): (nil, number)
	local files = changed_files(args.base)
	if #files == 0 then
		return nil, joue.exit.ok
	end

	local affected = jouet.code.affected({ files = files })
	if not affected.ok then
		local why = affected.error or `the graph cannot tell what depends on {(affected.json.unknown :: any)[1]}`
		return run_tests(args.task, {}, `every test, as {why}`)
	end

	local tests = {}
	for _, test in affected.json.tests do
		table.insert(tests, `./{test.path}`)
	end
	if #tests == 0 then
		print(`no test reaches {table.concat(files, " ")}`)
		return nil, joue.exit.ok
	end
	return run_tests(args.task, tests, table.concat(tests, " "))
end

local function changed(path: string, answer: any, exit_code: number)
	return {
		git = { state = { files = { { path = path } } } },
		jouet = { { command = "graph affected", exit_code = if answer.unknown then 1 else 0, json = answer } },
		mise = { run = { test = { ok = exit_code == 0, exit_code = exit_code, tail = { "1 failed" } } } },
	}
end

local CART = { tests = { { path = "cart.test.ts" } } }

return {
	run = run,
	examples = {
		{
			name = "the tests that are reached run",
			fixture = changed("cart.ts", CART, 0),
			output = "passed: ./cart.test.ts",
		},
		{ name = "a failure is shown", fixture = changed("cart.ts", CART, 1), exit = 1, output = "1 failed" },
		{
			name = "a change that no test reaches",
			fixture = changed("new.ts", { tests = {} }, 1),
			output = "no test reaches",
		},
		{
			name = "a file outside the graph runs them all",
			fixture = changed("package.json", { tests = {}, unknown = { "./package.json" } }, 0),
			output = "passed: every test",
		},
	},
}
