--- about: Run the merge queue: test the labelled PRs in batches, and merge those that pass
--- help: It makes one pass and exits. The queue is kept in GitHub, so any later pass carries on from this one.
--- help: `jouet queue status` shows it, and `jouet queue freeze` stops all merges.
--- capabilities: github.read, github.write
--- flags: jouet.queue_run except --settle

local function run(args: { [string]: any }): (any, number)
	local answer = jouet.queue_run(args)
	if answer.error then
		local hint = (answer.json :: any).error.hint
		joue.fail(answer.exit_code, if hint then `{answer.error}; {hint}` else answer.error)
	end
	print(answer.json.summary)
	return answer.json, answer.exit_code
end

local function pass(result: string, summary: string)
	return { jouet = { { command = "queue run", exit_code = 0, json = { result = result, summary = summary } } } }
end

return {
	run = run,
	examples = {
		{
			name = "without --yes, the pass is only shown",
			args = { "--label", "automerge" },
			fixture = pass("dry_run", "would test #1, #2 on main"),
			exit = 4,
			output = "would test #1, #2 on main",
			planned = { "jouet queue run --label=automerge" },
			no_requests = { "--yes" },
		},
		{
			name = "with --yes, it acts and shows the queue",
			args = { "--label", "automerge" },
			yes = true,
			fixture = pass("empty", "merged #1, #2 into main"),
			output = "merged #1, #2 into main",
			requests = { "jouet queue run --label=automerge --yes" },
		},
	},
}
