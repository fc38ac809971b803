--- about: Say when one of your open PRs needs something new, is ready, or is merged
--- capabilities: github.read
--- usage: flag "--author <LOGIN>" var=#true default="@me" help="Whose PRs; with a GitHub App, @me is the App"

type State = { prs: { [string]: string }? }

-- What is worth telling. How many checks are still pending is not.
local function standing(pr: Pr): string
	local threads = pr.unresolved_threads or 0
	return (if pr.next.action == "checks_pending" then "Checks are running" else pr.next.reason)
		.. (if pr.review == "approved" or pr.review == "changes_requested" then `; review: {pr.review}` else "")
		.. (if threads > 0 and pr.next.action ~= "unresolved_threads" then `; unresolved threads: {threads}` else "")
end

local function run(args: { author: { string } }): (nil, number)
	local repo = (github.repo() or joue.fail(joue.exit.usage, "this needs a repository")).repo
	local state: State = joue.state.get()
	local told = state.prs or {}

	local prs, listed, failed = {}, {}, {}
	local function fail(what: string, why: unknown)
		print(`cannot read {what}: {why}`)
		table.insert(failed, what)
	end
	local function read(what: string, selection: any): boolean
		local ok, found: any = pcall(github.prs, selection)
		if not ok then
			fail(what, found)
			return false
		end
		for _, pr in found.prs do
			local ref = `{pr.repo}#{pr.number}`
			prs[#prs + 1] = if listed[ref] then nil else pr
			listed[ref] = true
		end
		for _, hidden in found.unreadable or {} do
			fail(hidden.pr, hidden.message)
		end
		return not found.unreadable
	end

	for _, author in args.author do
		read(`the PRs of {author}`, { search = `is:pr is:open author:{author}`, repo = repo })
	end
	-- A PR that cannot be read now is kept, so that its merge is still told.
	local now, code = {}, joue.exit.ok
	for ref, text in told do
		if not listed[ref] and (table.find(failed, ref) or not read(ref, { prs = ref })) then
			now[ref] = text
		end
	end

	for _, pr in prs do
		local ref = `{pr.repo}#{pr.number}`
		-- GitHub works mergeability out again whenever the base moves.
		local text = if pr.next.action == "mergeable_unknown" then told[ref] else standing(pr)
		if text ~= told[ref] then
			print(`{ref} {pr.title}: {text}\n  {pr.url}`)
			code = if pr.next.kind == "act" then joue.exit.act else code
		end
		now[ref] = if pr.state == "merged" or pr.state == "closed" then nil else text
	end
	joue.state.set({ prs = now })
	return nil, if #failed > 0 then joue.exit.remote else code
end

return {
	run = run,
	examples = {
		{
			name = "a PR whose checks failed since the last look is told",
			fixture = "fixtures/pr-babysitter.json",
			exit = 10,
			output = "acme/widgets#1 Add a retry to the uploader: 1 failing: test",
		},
	},
}
