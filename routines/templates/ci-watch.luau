--- about: Say when a workflow starts failing on a branch, and when it recovers
--- capabilities: github.read
--- usage: flag "--branch <BRANCH>" help="The default branch unless given"

type State = { failing: { [string]: boolean }? }

-- A run that was cancelled or skipped says nothing about the branch.
local FAILS: { [string]: boolean } = { success = false, failure = true, timed_out = true, startup_failure = true }

local function get(path: string): any
	local answer = github.get(path)
	return if answer.status == 200
		then answer.body
		else joue.fail(joue.exit.remote, `GitHub returned {answer.status} for {path}`)
end

local function run(args: { branch: string? }): (nil, number)
	local repo = (github.repo() or joue.fail(joue.exit.usage, "this needs a repository")).repo
	local branch = args.branch or get(`/repos/{repo}`).default_branch
	local runs = get(`/repos/{repo}/actions/runs?branch={joue.encode("url", branch)}&status=completed&per_page=100`)

	local state: State = joue.state.get()
	local failing, seen, code = state.failing or {}, {}, joue.exit.ok
	for _, newest in runs.workflow_runs do
		local fails = FAILS[newest.conclusion]
		-- A fork may have a branch of the same name.
		if fails == nil or seen[newest.path] or newest.head_repository.id ~= newest.repository.id then
			continue
		end
		seen[newest.path] = true
		if fails ~= (failing[newest.path] or false) then
			print(`{newest.name} {if fails then "is failing" else "passes again"} on {branch}: {newest.html_url}`)
			failing[newest.path] = fails or nil
			code = if fails then joue.exit.act else code
		end
	end
	joue.state.set({ failing = failing })
	return nil, code
end

return {
	run = run,
	examples = {
		{
			name = "a workflow that turned red is told, and one that recovered",
			fixture = "fixtures/ci-watch.json",
			exit = 10,
			output = { "CI is failing on main", "Docs passes again on main" },
		},
		{
			name = "a failure that was told already is no news",
			args = { "--branch", "next" },
			fixture = "fixtures/ci-watch-known.json",
			json = { output = "" },
		},
	},
}
