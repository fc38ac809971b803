--- about: Follow an environment's newest deployment on GitHub, and say each time its state changes
--- capabilities: github.read
--- usage: flag "--environment <NAME>" var=#true default="production" help="The environment"
--- usage: flag "--stop <WHEN>" default="success" help="When to end the automation" { choices "success" "never" }
--- usage: args_override_self #false

-- What was last seen of each environment, and where a deployment has gone live since the watch began.
-- A state from before several could be watched has only `last`.
type State = { seen: { [string]: string }?, live: { [string]: boolean }?, last: string? }

local function newest(path: string): any
	return github.paginate(`{path}per_page=1`, { max_pages = 1 })[1]
end

-- Tells one environment's news, and gives the state that it told.
local function watch(repo: string, environment: string, seen: { [string]: string }): string?
	local deployment = newest(`/repos/{repo}/deployments?environment={joue.encode("url", environment)}&`)
	local status = deployment and newest(`/repos/{repo}/deployments/{deployment.id}/statuses?`) or { state = "pending" }

	local last, now = seen[environment], if deployment then `{deployment.id} {status.state}` else "none"
	seen[environment] = now
	-- A deployment that had succeeded before the first look is not the one that you are waiting for.
	local is_old = last == nil and status.state == "success"
	if not deployment or now == last or is_old or status.state == "inactive" then
		return nil
	end

	print(`{environment}: {deployment.ref} ({deployment.sha:sub(1, 7)}): {status.state}`)
	for _, key in { "description", "log_url", "environment_url" } do
		if (status[key] or "") ~= "" then
			print(`  {status[key]}`)
		end
	end
	return status.state
end

local function run(args: { environment: { string }, stop: string }): (nil, number)
	local repo = (github.repo() or joue.fail(joue.exit.usage, "this needs a repository")).repo
	local state: State = joue.state.get()
	local seen, live = state.seen or { [args.environment[1]] = state.last }, state.live or {}
	local code, are_all_live = joue.exit.ok, true
	for _, environment in args.environment do
		local ok, news = pcall(watch, repo, environment, seen)
		if not ok then
			print(`cannot read the deployments of {environment}: {news}`)
			code = joue.exit.remote
		elseif news then
			live[environment] = news == "success" or nil
			code = if code == joue.exit.ok and (news == "failure" or news == "error") then joue.exit.act else code
		end
		are_all_live = are_all_live and live[environment] == true
	end
	if are_all_live and args.stop == "success" then
		joue.stop()
		live = {}
	end
	joue.state.set({ seen = seen, live = live })
	return nil, code
end

return {
	run = run,
	examples = {
		{
			name = "a deployment that failed is told, with its log",
			fixture = "fixtures/deploy-watch.json",
			exit = 10,
			output = { "production: main (4f2a9c1): failure", "https://ci.example.com/deploys/41" },
		},
	},
}
