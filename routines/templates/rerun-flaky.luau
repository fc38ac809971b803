--- about: Give the failed jobs of open PRs one more try, and say which of them were flaky
--- help: Only `pull_request` runs are repeated, so never a deployment from a push, and never a fork's.
--- capabilities: github.read, github.write
--- usage: flag "--job <GLOB>" var=#true help="Try again only if every failed job has such a name"

type State = { retried: { [string]: boolean }? }

local FAILS: { [string]: boolean } = { failure = true, timed_out = true }
-- An older failure has been seen by someone, and left as it is.
local FRESH = 3600

local function get(path: string): any
	local answer = github.get(path)
	return if answer.status == 200
		then answer.body
		else joue.fail(joue.exit.remote, `GitHub returned {answer.status} for {path}`)
end

local function only_flaky_failed(run_path: string, globs: { string }): boolean
	local found = get(`{run_path}/jobs?per_page=100`)
	for _, job in found.jobs do
		local is_flaky = false
		for _, glob in globs do
			is_flaky = is_flaky or joue.glob(glob, job.name)
		end
		if FAILS[job.conclusion] and not is_flaky then
			return false
		end
	end
	return #found.jobs == found.total_count
end

local function run(args: { job: { string }? }): (nil, number)
	local repo = (github.repo() or joue.fail(joue.exit.usage, "this needs a repository")).repo
	local state: State = joue.state.get()
	local before, retried, seen, code = state.retried or {}, {}, {}, joue.exit.ok

	for _, ci in get(`/repos/{repo}/actions/runs?event=pull_request&per_page=100`).workflow_runs do
		local id, pr, path = tostring(ci.id), ci.pull_requests[1], `/repos/{repo}/actions/runs/{ci.id}`
		-- Repeating a superseded run could cancel the one that replaced it.
		if not pr or pr.head.sha ~= ci.head_sha or seen[`{ci.path} {pr.number}`] then
			continue
		end
		seen[`{ci.path} {pr.number}`] = true
		local name, has_failed = `{ci.name} on #{pr.number}`, FAILS[ci.conclusion]

		if before[id] and (ci.run_attempt == 1 or ci.status ~= "completed") then
			retried[id] = true
		elseif before[id] and ci.conclusion == "success" then
			print(`{name} was flaky: it passed on the second try: {ci.html_url}`)
		elseif before[id] and has_failed then
			print(`{name} failed again: {ci.html_url}`)
			code = math.max(code, joue.exit.act)
		elseif has_failed and ci.run_attempt == 1 and joue.now() - joue.time(ci.updated_at) < FRESH then
			if args.job and not only_flaky_failed(path, args.job) then
				continue
			end
			local answer: any = github.request("POST", `{path}/rerun-failed-jobs`)
			retried[id] = answer.dry_run or answer.status == 201 or nil
			print(
				`{name} failed; {if retried[id] then "trying again" else `GitHub returned {answer.status} for a retry`}`
			)
			code = if retried[id] then code else math.max(code, joue.exit.remote)
		end
	end
	joue.state.set({ retried = retried })
	return nil, code
end

return {
	run = run,
	examples = {
		{
			name = "a first failure is tried again, a superseded one is not, and a flake is named",
			yes = true,
			fixture = "fixtures/rerun-flaky.json",
			output = { "CI on #7 failed; trying again", "CI on #8 was flaky" },
			requests = "runs/103/rerun-failed-jobs",
			no_requests = { "runs/101", "runs/102" },
		},
		{
			name = "with --job, another job's failure stands",
			args = { "--job", "e2e*" },
			yes = true,
			fixture = "fixtures/rerun-flaky.json",
			no_requests = "POST",
		},
	},
}
