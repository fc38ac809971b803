--- about: Brief you on what was merged since the last briefing, and what each open PR needs
--- capabilities: github.read

type State = { briefed_at: number? }

local DAY = 24 * 3600
local MOST_LINES = 15

local function section(title: string, lines: { string })
	if #lines > 0 then
		print(`{title} ({#lines})\n  {table.concat(lines, "\n  ", 1, math.min(#lines, MOST_LINES))}`)
	end
	if #lines > MOST_LINES then
		print(`  and {#lines - MOST_LINES} more`)
	end
end

local function run(): (nil, number)
	local repo = (github.repo() or joue.fail(joue.exit.usage, "this needs a repository")).repo
	local state: State = joue.state.get()
	local now = joue.now()

	local merged = {}
	local closed = `/repos/{repo}/pulls?state=closed&sort=updated&direction=desc&per_page=100`
	for _, pr in github.paginate(closed, { max_pages = 3 }) do
		if pr.merged_at and joue.time(pr.merged_at) >= (state.briefed_at or now - DAY) then
			table.insert(merged, `#{pr.number} {pr.title}`)
		end
	end

	local found = github.prs({ search = "is:pr is:open draft:false", repo = repo })
	local open, unreadable = found.prs, {}
	for _, hidden in found.unreadable or {} do
		table.insert(unreadable, `{hidden.pr}: {hidden.message}`)
	end
	local by_kind: { [string]: { string } } = { done = {}, act = {}, wait = {} }
	for _, pr in open do
		table.insert(by_kind[pr.next.kind], `#{pr.number} {pr.title}: {pr.next.reason}`)
	end

	print(`{repo}: {#merged} merged, {#open} open`)
	section("Ready to merge", by_kind.done)
	section("Needs work", by_kind.act)
	section("Waiting", by_kind.wait)
	section("Merged", merged)
	section("Cannot be read", unreadable)
	joue.state.set({ briefed_at = now })
	return nil, if #unreadable > 0 then joue.exit.remote else joue.exit.ok
end

return {
	run = run,
	examples = {
		{
			name = "open PRs are grouped by what they need, and old merges are left out",
			fixture = "fixtures/morning-cron.json",
			output = { "acme/widgets: 1 merged, 1 open", "Needs work (1)", "#2 Cache the avatars" },
		},
	},
}
