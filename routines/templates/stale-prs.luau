--- about: Label and warn PRs that have gone quiet, and take the label off when they wake
--- help: With --close-after it also closes those that stayed quiet after the warning.
--- capabilities: github.read, github.write
--- usage: flag "--days <N>" default="30" help="How many quiet days make a PR stale"
--- usage: flag "--close-after <N>" help="Close it after this many more; never unless given"
--- usage: flag "--label <LABEL>" default="stale" help="The label to give"
--- usage: flag "--exempt <LABEL>" default="keep-open" help="Leave PRs with this label alone"

type Args = { days: string, close_after: string?, label: string, exempt: string }

local DAY = 24 * 3600
local MARKER = "<!-- stale-prs -->"
-- So that a first run on an old repository does not flood anyone's inbox.
local MOST_CHANGES = 30
-- A PR's time of update can trail that of our own comment.
local SLACK = 5

local function days(text: string, flag: string): number
	local count = tonumber(text) or 0
	return if count >= 1 then count * DAY else joue.fail(joue.exit.usage, `{flag} takes a number of days, 1 or more`)
end

local function send(method: string, path: string, body: any?)
	local answer: any = github.request(method, path, body)
	if joue.acting and answer.status >= 300 then
		joue.fail(joue.exit.remote, `GitHub returned {answer.status} for {method} {path}`)
	end
end

local function has_label(pr: any, name: string): boolean
	for _, label in pr.labels do
		if label.name:lower() == name:lower() then
			return true
		end
	end
	return false
end

local function last_warning(issue: string): number?
	local at
	for _, comment in github.paginate(`{issue}/comments?per_page=100`, { max_pages = math.huge }) do
		at = if comment.body:sub(1, #MARKER) == MARKER then joue.time(comment.created_at) else at
	end
	return at
end

local function run(args: Args)
	local repo = (github.repo() or joue.fail(joue.exit.usage, "this needs a repository")).repo
	local stale_after = days(args.days, "--days")
	local close_after = if args.close_after then days(args.close_after, "--close-after") else math.huge
	local warning = `{MARKER}\nThis PR has been quiet for {args.days} days. A push or a comment takes the label off.`
		.. (if args.close_after then ` Otherwise it will be closed in {args.close_after} days.` else "")

	local function tend(pr: any): string?
		local issue = `/repos/{repo}/issues/{pr.number}`
		local updated_at = joue.time(pr.updated_at) :: number
		if not has_label(pr, args.label) then
			if joue.now() - updated_at < stale_after then
				return nil
			end
			send("POST", `{issue}/labels`, { labels = { args.label } })
			send("POST", `{issue}/comments`, { body = warning })
			return "is stale"
		end
		-- A label that came with no warning of ours is someone else's business.
		local warned_at = last_warning(issue)
		if warned_at and updated_at > warned_at + SLACK then
			send("DELETE", `{issue}/labels/{joue.encode("url", args.label)}`)
			return "is active again"
		elseif warned_at and joue.now() - warned_at >= close_after then
			send("PATCH", `/repos/{repo}/pulls/{pr.number}`, { state = "closed" })
			return "stayed quiet, and is closed"
		end
		return nil
	end

	local changes = 0
	for _, pr in
		github.paginate(`/repos/{repo}/pulls?sort=updated&direction=asc&per_page=100`, { max_pages = math.huge })
	do
		local change = if changes < MOST_CHANGES and not has_label(pr, args.exempt) then tend(pr) else nil
		if change then
			print(`#{pr.number} {change}: {pr.title}`)
			changes += 1
		end
	end
end

return {
	run = run,
	examples = {
		{
			name = "a quiet PR is warned, a woken one is unlabelled, and none is closed unasked",
			yes = true,
			fixture = "fixtures/stale-prs.json",
			requests = { 'issues/1/labels {"labels":["stale"]}', "DELETE /repos/acme/widgets/issues/3/labels/stale" },
			no_requests = { "PATCH", "issues/4" },
		},
		{
			name = "with --close-after, one that ignored its warning is closed",
			args = { "--close-after", "14" },
			yes = true,
			fixture = "fixtures/stale-prs.json",
			requests = { 'pulls/2 {"state":"closed"}', "closed in 14 days" },
			no_requests = { "pulls/1 ", "pulls/3 " },
		},
	},
}
