--- about: Merge each PR that carries a label, as soon as it is ready
--- help: Every merge rule is `joue land`'s. With no PR in the event, it looks at each one that carries the label.
--- capabilities: github.read, github.write
--- usage: flag "--label <LABEL>" var=#true default="automerge" help="A PR needs each of these, given by someone with write access"
--- usage: flag "--method <METHOD>" default="squash" help="How to merge" { choices "squash" "merge" "rebase" }
--- flags: jouet.pr_land only --message --block-label --into --ignore --allow-threads
--- usage: args_override_self #false

type Landed = { pr: string, result: string, next: Verdict?, land: Landing? }

local function run(args: { [string]: any }): (any, number)
	local words = {}
	for name, given in args do
		local flag = `--{name:gsub("_", "-")}`
		for _, value in if type(given) == "table" then given else { given } do
			table.insert(words, if value == true then flag else `{flag}={value}`)
		end
	end
	if not (joue.event and joue.event.pr) then
		table.insert(words, "--all")
	end
	if joue.acting then
		table.insert(words, "--yes")
	end

	local result, code = joue.call("land", words)
	local all: { Landed } = result.prs or { result }
	for _, landed in all do
		local land: any = landed.land or {}
		local why = if landed.next then landed.next.reason else land.reason or (land.error and land.error.message)
		print(`{landed.pr}: {landed.result:gsub("_", " ")}{if why then `: {why}` else ""}`)
	end
	return result, code
end

local function landing(exit_code: number, land: Landing)
	land.repo, land.pr = "acme/widgets", 7
	return {
		event = { name = "pr.changed", repo = "acme/widgets", pr = 7 },
		jouet = { { command = "pr land", exit_code = exit_code, json = land } },
	}
end

return {
	run = run,
	examples = {
		{
			name = "a ready PR is merged, if it carries the label",
			yes = true,
			fixture = landing(0, { result = "merged" }),
			output = "acme/widgets#7: merged",
			requests = { "--label=automerge", "--yes" },
		},
		{
			name = "a red PR waits, with the reason",
			yes = true,
			fixture = landing(4, {
				result = "not_ready",
				next = { action = "checks_failing", kind = "act", reason = "1 failing: test" },
			}),
			exit = 20,
			output = "acme/widgets#7: not ready: 1 failing: test",
		},
	},
}
