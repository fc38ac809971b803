--- about: Say when a workflow starts failing on a branch, and when it recovers
--- capabilities: github.read
--- usage: flag "--branch <BRANCH>" var=#true help="The default branch unless given"

-- By the workflow's path, after the branch if several are watched.
type State = { failing: { [string]: boolean }? }

-- A run that was cancelled or skipped says nothing about the branch.
local FAILS: { [string]: boolean } = { success = false, failure = true, timed_out = true, startup_failure = true }

local function get(path: string): any
	local answer = github.get(path)
	return if answer.status == 200
		then answer.body
		else joue.fail(joue.exit.remote, `GitHub returned {answer.status} for {path}`)
end

-- Tells one branch's news, and whether a workflow has started failing there.
local function watch(repo: string, branch: string, key_prefix: string, failing: { [string]: boolean }): boolean
	local runs = get(`/repos/{repo}/actions/runs?branch={joue.encode("url", branch)}&status=completed&per_page=100`)
	local seen, has_broken = {}, false
	for _, newest in runs.workflow_runs do
		local fails = FAILS[newest.conclusion]
		-- A fork may have a branch of the same name.
		if fails == nil or seen[newest.path] or newest.head_repository.id ~= newest.repository.id then
			continue
		end
		seen[newest.path] = true
		local key = key_prefix .. newest.path
		if fails ~= (failing[key] or false) then
			print(`{newest.name} {if fails then "is failing" else "passes again"} on {branch}: {newest.html_url}`)
			failing[key] = fails or nil
			has_broken = has_broken or fails
		end
	end
	return has_broken
end

local function run(args: { branch: { string }? }): (nil, number)
	local repo = (github.repo() or joue.fail(joue.exit.usage, "this needs a repository")).repo
	local state: State = joue.state.get()
	local failing, has_broken, has_failed = state.failing or {}, false, false
	local branches = args.branch or { get(`/repos/{repo}`).default_branch }
	for _, branch in branches do
		local ok, result = pcall(watch, repo, branch, if #branches > 1 then `{branch}:` else "", failing)
		if not ok then
			print(`cannot read the runs of {branch}: {result}`)
		end
		has_broken, has_failed = has_broken or result == true, has_failed or not ok
	end
	joue.state.set({ failing = failing })
	return nil, if has_failed then joue.exit.remote elseif has_broken then joue.exit.act else joue.exit.ok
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
