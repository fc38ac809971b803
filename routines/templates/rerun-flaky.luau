--- about: Give the failed jobs of open PRs one more try, and say which of them were flaky
--- help: Only `pull_request` runs are repeated, so never a deployment from a push, and never a fork's.
--- capabilities: github.read, github.write
--- usage: flag "--job <GLOB>" var=#true help="Try again only if every failed job has such a name"

-- By the run's ID: true, or "unsure" if GitHub's answer to the retry was lost.
type State = { retried: { [string]: boolean | "unsure" }? }

local FAILS: { [string]: boolean } = { failure = true, timed_out = true }
-- An older failure has been seen by someone, and left as it is.
local FRESH = 3600

local function get(path: string): any
	local answer = github.get(path)
	return if answer.status == 200
		then answer.body
		else joue.fail(
			joue.exit.remote,
			`GitHub returned {answer.status} for {path}: {answer.body and answer.body.message or ""}`
		)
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
	local before, retried, seen, failed, code = state.retried or {}, {}, {}, {}, joue.exit.ok

	local function retry(id: string, name: string, path: string)
		if args.job and not only_flaky_failed(path, args.job) then
			return
		end
		retried[id] = "unsure"
		local answer: any = github.request("POST", `{path}/rerun-failed-jobs`)
		if joue.acting and answer.status >= 300 then
			retried[id] = if answer.status >= 500 then "unsure" else nil
			joue.fail(joue.exit.remote, `GitHub returned {answer.status}: {answer.body and answer.body.message or ""}`)
		end
		retried[id] = true
		print(`{name} failed; trying again`)
	end

	for _, ci in get(`/repos/{repo}/actions/runs?event=pull_request&per_page=100`).workflow_runs do
		local id, pr, path = tostring(ci.id), ci.pull_requests[1], `/repos/{repo}/actions/runs/{ci.id}`
		-- Repeating a superseded run could cancel the one that replaced it.
		if not pr or pr.head.sha ~= ci.head_sha or seen[`{ci.path} {pr.number}`] then
			continue
		end
		-- The merge queue tests a failure again by itself, and a re-run would hide the failure from it.
		if (ci.head_branch or ""):match("^jouet/queue/") then
			continue
		end
		seen[`{ci.path} {pr.number}`] = true
		local name, has_failed = `{ci.name} on #{pr.number}`, FAILS[ci.conclusion]

		if before[id] == "unsure" and ci.run_attempt == 1 and ci.status == "completed" then
			before[id] = nil
		end
		if before[id] and (ci.run_attempt == 1 or ci.status ~= "completed") then
			retried[id] = before[id]
		elseif before[id] and ci.conclusion == "success" then
			print(`{name} was flaky: it passed on the second try: {ci.html_url}`)
		elseif before[id] and has_failed then
			print(`{name} failed again: {ci.html_url}`)
			code = joue.exit.act
		elseif has_failed and ci.run_attempt == 1 and joue.now() - joue.time(ci.updated_at) < FRESH then
			local ok, failure = pcall(retry, id, name, path)
			if not ok then
				print(`{name} failed, and was not tried again: {failure}`)
				table.insert(failed, name)
			end
		end
	end
	joue.state.set({ retried = retried })
	if #failed > 0 then
		print(`not done: {table.concat(failed, ", ")}`)
	end
	return nil, if #failed > 0 then joue.exit.remote else code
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
