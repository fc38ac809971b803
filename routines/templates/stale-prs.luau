--- about: Label and warn PRs that have gone quiet, and take the label off when they wake
--- help: With --close-after it also closes those that stayed quiet after the warning.
--- capabilities: github.read, github.write
--- usage: flag "--days <N>" default="30" help="How many quiet days make a PR stale"
--- usage: flag "--close-after <N>" help="Close it after this many more; never unless given"
--- usage: flag "--label <LABEL>" default="stale" help="The label to give"
--- usage: flag "--exempt <LABEL>" var=#true default="keep-open" help="Leave PRs with this label alone"
--- usage: args_override_self #false

type Args = { days: string, close_after: string?, label: string, exempt: { string } }
-- A warning of ours that nobody has answered, and when the label followed it, if it did.
type Warning = { at: number, labelled_at: number? }

local DAY = 24 * 3600
local MARKER = "<!-- stale-prs -->"
-- So that a first run on an old repository does not flood anyone's inbox.
local MOST_CHANGES = 30
-- A PR's time of update can trail that of our own comment.
local SLACK = 5

local LAST_EVENTS = [[
query($owner: String!, $name: String!, $after: String) {
  repository(owner: $owner, name: $name) {
    pullRequests(states: OPEN, first: 100, after: $after) {
      pageInfo { hasNextPage endCursor }
      nodes {
        number
        timelineItems(last: 10, itemTypes: [ISSUE_COMMENT, LABELED_EVENT, UNLABELED_EVENT]) {
          nodes {
            ... on IssueComment { createdAt body viewerDidAuthor }
            ... on LabeledEvent { createdAt added: label { name } }
            ... on UnlabeledEvent { removed: label { name } }
          }
        }
      }
    }
  }
}]]

local function days(text: string, flag: string): number
	local count = tonumber(text) or 0
	return if count >= 1 then count * DAY else joue.fail(joue.exit.usage, `{flag} takes a number of days, 1 or more`)
end

local function send(method: string, path: string, body: any?)
	local answer: any = github.request(method, path, body)
	if joue.acting and answer.status >= 300 then
		local why = answer.body and answer.body.message or ""
		error(`GitHub returned {answer.status} for {method} {path}: {why}`, 0)
	end
end

local function has_label(pr: any, names: { string }): boolean
	for _, label in pr.labels do
		for _, name in names do
			if label.name:lower() == name:lower() then
				return true
			end
		end
	end
	return false
end

local function is_warning(body: string): boolean
	return body:sub(1, #MARKER) == MARKER
end

local function last_warning(issue: string): number?
	local at
	for _, comment in github.paginate(`{issue}/comments?per_page=100`, { max_pages = math.huge }) do
		at = if is_warning(comment.body) then joue.time(comment.created_at) else at
	end
	return at
end

local function standing_warning(events: { any }, label: string): Warning?
	local warning: Warning?
	for _, event in events do
		local changed = event.added or event.removed
		if not changed then
			local is_ours = event.viewerDidAuthor and is_warning(event.body)
			warning = if is_ours then { at = joue.time(event.createdAt) :: number } else nil
		elseif warning and changed.name:lower() == label:lower() then
			warning = if event.added then { at = warning.at, labelled_at = joue.time(event.createdAt) } else nil
		end
	end
	return warning
end

-- By PR number. GitHub's record tells what an earlier run left half done, so no state is needed.
local function standing_warnings(repo: string, label: string): { [number]: Warning? }
	local owner, name = repo:match("(.+)/(.+)")
	local warnings, after = {}, nil
	repeat
		local page = github.graphql(LAST_EVENTS, { owner = owner, name = name, after = after }).repository.pullRequests
		for _, pr in page.nodes do
			warnings[pr.number] = standing_warning(pr.timelineItems.nodes, label)
		end
		after = page.pageInfo.endCursor
	until not page.pageInfo.hasNextPage
	return warnings
end

local function run(args: Args): (nil, number)
	local repo = (github.repo() or joue.fail(joue.exit.usage, "this needs a repository")).repo
	local stale_after = days(args.days, "--days")
	local close_after = if args.close_after then days(args.close_after, "--close-after") else math.huge
	local warning = `{MARKER}\nThis PR has been quiet for {args.days} days. A push or a comment takes the label off.`
		.. (if args.close_after then ` Otherwise it will be closed in {args.close_after} days.` else "")

	local standing = standing_warnings(repo, args.label)
	local changes = 0

	-- The warning comes first, so that no PR carries the label unwarned.
	local function mark(pr: any, issue: string): string?
		local updated_at, earlier = joue.time(pr.updated_at) :: number, standing[pr.number]
		local is_warned = earlier and updated_at <= earlier.at + SLACK
		-- A locked conversation takes no warning from an App.
		if not is_warned and (pr.locked or joue.now() - updated_at < stale_after) then
			return nil
		elseif not is_warned then
			send("POST", `{issue}/comments`, { body = warning })
		end
		changes += 1
		send("POST", `{issue}/labels`, { labels = { args.label } })
		return "is stale"
	end

	local function tend(pr: any): string?
		local issue = `/repos/{repo}/issues/{pr.number}`
		if not has_label(pr, { args.label }) then
			return mark(pr, issue)
		end
		-- A label that came with no warning of ours is someone else's business.
		local warned_at, earlier = last_warning(issue), standing[pr.number]
		-- A label that came well after the warning must not pass for someone's activity.
		local labelled_at = earlier and earlier.labelled_at or 0
		local news
		if warned_at and joue.time(pr.updated_at) > math.max(warned_at, labelled_at) + SLACK then
			send("DELETE", `{issue}/labels/{joue.encode("url", args.label)}`)
			news = "is active again"
		elseif warned_at and joue.now() - warned_at >= close_after then
			send("PATCH", `/repos/{repo}/pulls/{pr.number}`, { state = "closed" })
			news = "stayed quiet, and is closed"
		end
		changes += if news then 1 else 0
		return news
	end

	local failed = {}
	for _, pr in
		github.paginate(`/repos/{repo}/pulls?sort=updated&direction=asc&per_page=100`, { max_pages = math.huge })
	do
		-- A PR that GitHub left as it was does not count, or such PRs could use up every run.
		if changes >= MOST_CHANGES or has_label(pr, args.exempt) then
			continue
		end
		local ok, news = pcall(tend, pr)
		if not ok then
			print(`#{pr.number} failed: {news}`)
			table.insert(failed, `#{pr.number}`)
		elseif news then
			print(`#{pr.number} {news}: {pr.title}`)
		end
	end
	if #failed > 0 then
		print(`not done: {table.concat(failed, ", ")}`)
	end
	return nil, if #failed > 0 then joue.exit.remote else joue.exit.ok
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
