--- about: Label and warn PRs that have gone quiet, and take the label off when they wake
--- help: With --close-after it also closes those that stayed quiet after the warning.
--- capabilities: github.read, github.write
--- usage: flag "--days <N>" default="30" help="How many quiet days make a PR stale"
--- usage: flag "--close-after <N>" help="Close it after this many more; never unless given"
--- usage: flag "--label <LABEL>" default="stale" help="The label to give"
--- usage: flag "--exempt <LABEL>" var=#true default="keep-open" help="Leave PRs with this label alone"
--- usage: args_override_self #false

type Args = { days: string, close_after: string?, label: string, exempt: { string } }
-- Both are by PR number. `unfinished` may have a warning and no label; `labelled_at` got its label late.
type State = { unfinished: { [string]: boolean }?, labelled_at: { [string]: number }? }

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
		local message =
			`GitHub returned {answer.status} for {method} {path}: {answer.body and answer.body.message or ""}`
		-- After a server error, the write may have been made all the same.
		error({ message = message, is_refusal = answer.status < 500 })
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

local function last_warning(issue: string): number?
	local at
	for _, comment in github.paginate(`{issue}/comments?per_page=100`, { max_pages = math.huge }) do
		at = if comment.body:sub(1, #MARKER) == MARKER then joue.time(comment.created_at) else at
	end
	return at
end

local function run(args: Args): (nil, number)
	local repo = (github.repo() or joue.fail(joue.exit.usage, "this needs a repository")).repo
	local stale_after = days(args.days, "--days")
	local close_after = if args.close_after then days(args.close_after, "--close-after") else math.huge
	local warning = `{MARKER}\nThis PR has been quiet for {args.days} days. A push or a comment takes the label off.`
		.. (if args.close_after then ` Otherwise it will be closed in {args.close_after} days.` else "")

	local before: State = joue.state.get()
	local unfinished, labelled_at = {}, {}

	-- The warning comes first, so that no PR carries the label unwarned.
	local function mark(pr: any, key: string, issue: string): string?
		local started_at, updated_at = joue.now(), joue.time(pr.updated_at) :: number
		local warned_at = unfinished[key] and last_warning(issue)
		local is_warned = warned_at and updated_at <= warned_at + SLACK
		unfinished[key] = nil
		-- A locked conversation takes no warning from an App.
		if not is_warned and (pr.locked or joue.now() - updated_at < stale_after) then
			return nil
		elseif not is_warned then
			local ok, failure: any = pcall(send, "POST", `{issue}/comments`, { body = warning })
			if not ok then
				unfinished[key] = not failure.is_refusal or nil
				error(failure, 0)
			end
		end
		unfinished[key] = true
		local ok, failure = pcall(send, "POST", `{issue}/labels`, { labels = { args.label } })
		-- A label that comes well after the warning must not pass for someone's activity.
		labelled_at[key] = if is_warned or joue.now() - started_at >= SLACK then joue.now() else nil
		if not ok then
			error(failure, 0)
		end
		unfinished[key] = nil
		return "is stale"
	end

	local function tend(pr: any, key: string): string?
		local issue = `/repos/{repo}/issues/{pr.number}`
		if not has_label(pr, { args.label }) then
			return mark(pr, key, issue)
		end
		unfinished[key] = nil
		-- A label that came with no warning of ours is someone else's business.
		local warned_at = last_warning(issue)
		if warned_at and joue.time(pr.updated_at) > math.max(warned_at, labelled_at[key] or 0) + SLACK then
			send("DELETE", `{issue}/labels/{joue.encode("url", args.label)}`)
			return "is active again"
		elseif warned_at and joue.now() - warned_at >= close_after then
			send("PATCH", `/repos/{repo}/pulls/{pr.number}`, { state = "closed" })
			return "stayed quiet, and is closed"
		end
		return nil
	end

	local changes, failed = 0, {}
	for _, pr in
		github.paginate(`/repos/{repo}/pulls?sort=updated&direction=asc&per_page=100`, { max_pages = math.huge })
	do
		local key = `#{pr.number}`
		unfinished[key], labelled_at[key] = (before.unfinished or {})[key], (before.labelled_at or {})[key]
		if changes >= MOST_CHANGES or has_label(pr, args.exempt) then
			continue
		end
		local ok, news: any = pcall(tend, pr, key)
		if not ok then
			print(`{key} failed: {news.message or news}`)
			table.insert(failed, key)
		elseif news then
			print(`{key} {news}: {pr.title}`)
		end
		-- A PR that GitHub left as it was does not count, or such PRs could use up every run.
		changes += if ok and news or unfinished[key] then 1 else 0
	end
	joue.state.set({ unfinished = unfinished, labelled_at = labelled_at })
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
