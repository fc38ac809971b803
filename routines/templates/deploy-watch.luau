--- about: Follow an environment's newest deployment on GitHub, and say each time its state changes
--- capabilities: github.read
--- usage: flag "--environment <NAME>" default="production" help="The environment"
--- usage: flag "--stop <WHEN>" default="success" help="When to end the automation" { choices "success" "never" }

type State = { last: string? }

local function newest(path: string): any
	return github.paginate(`{path}per_page=1`, { max_pages = 1 })[1]
end

local function run(args: { environment: string, stop: string }): (nil, number)
	local repo = (github.repo() or joue.fail(joue.exit.usage, "this needs a repository")).repo
	local deployment = newest(`/repos/{repo}/deployments?environment={joue.encode("url", args.environment)}&`)
	local status = deployment and newest(`/repos/{repo}/deployments/{deployment.id}/statuses?`) or { state = "pending" }

	local state: State = joue.state.get()
	local now = if deployment then `{deployment.id} {status.state}` else "none"
	joue.state.set({ last = now })
	-- A deployment that had succeeded before the first look is not the one that you are waiting for.
	local is_old = state.last == nil and status.state == "success"
	if not deployment or now == state.last or is_old or status.state == "inactive" then
		return nil, joue.exit.ok
	end

	print(`{args.environment}: {deployment.ref} ({deployment.sha:sub(1, 7)}): {status.state}`)
	for _, key in { "description", "log_url", "environment_url" } do
		if (status[key] or "") ~= "" then
			print(`  {status[key]}`)
		end
	end
	if status.state == "success" and args.stop == "success" then
		joue.stop()
	end
	return nil, if status.state == "failure" or status.state == "error" then joue.exit.act else joue.exit.ok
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
