--- about: List a PR's unresolved review threads as a compact work list, posting nothing
--- help: One line a thread: its ID, its place, who started it and what they said.
--- help: `jouet pr threads` shows the whole comments; its `reply` and `resolve` take these IDs.
--- capabilities: github.read
--- usage: arg "[pr]" help="A number, OWNER/NAME#NUMBER, a URL or a branch; the current PR if left out"
--- usage: flag "--repo <OWNER/NAME>" help="The repository, if not the current one"

local WIDTH = 100

local function shorten(text: string): string
	if (utf8.len(text) or 0) <= WIDTH then
		return text
	end
	return string.sub(text, 1, (utf8.offset(text, WIDTH - 2) :: number) - 1) .. "..."
end

-- An outdated thread has no current line, but the one it was written on still helps to find it.
local function placeOf(thread: Thread): string
	local path = thread.path and string.gsub(thread.path, "%c+", " ")
	return if path then `{path}:{thread.line or thread.original_line or "?"}` else "conversation"
end

local function read(pr: string?, repo: string?): ThreadSet
	local ok, found: any = pcall(github.threads, pr, { repo = repo })
	if ok then
		return found
	elseif found.code == "not_found" then
		joue.fail(joue.exit.not_found, (string.gsub(found.message, "^no PR", "no PR for")))
	end
	error(found)
end

local function run(args: { pr: string?, repo: string? }): any
	local event = joue.event
	if event and not event.pr and not args.pr then
		print(`skipped: the {event.name} event is about no PR`)
		return { result = "skipped" }
	end

	local found = read(args.pr, args.repo)
	local unresolved = joue.array({})
	for _, thread in found.threads do
		if not thread.resolved then
			table.insert(unresolved, {
				id = thread.id,
				place = placeOf(thread),
				author = thread.author,
				outdated = thread.outdated == true,
				says = shorten(thread.summary),
			})
		end
	end

	local pr = `{found.repo}#{found.number}`
	print(`{#unresolved} unresolved {if #unresolved == 1 then "thread" else "threads"} on {pr}`)
	for _, thread in unresolved do
		print(`{thread.id}  {thread.place}  {thread.author}: {thread.says}`)
		joue.object(thread, { "id", "place", "author", "outdated", "says" })
	end
	return { pr = pr, threads = unresolved }
end

return {
	run = run,
	examples = {
		{
			name = "each unresolved thread gets one line, an outdated one at the line it was written on",
			args = { "acme/widgets#7" },
			fixture = "fixtures/sweep.json",
			output = {
				"2 unresolved threads on acme/widgets#7",
				"5100000001  src/gear.ts:41  mona: This divides by zero when a gear has no teeth",
				"5100000003  src/spring.ts:8  lintbot[bot]: The timer is never cleared",
			},
			json = { pr = "acme/widgets#7", threads = { { outdated = false }, { outdated = true } } },
		},
		{
			name = "a PR with nothing left to answer",
			args = { "8", "--repo", "acme/widgets" },
			fixture = "fixtures/sweep.json",
			output = "0 unresolved threads on acme/widgets#8",
			json = { threads = {} },
		},
		{
			name = "a PR that does not exist",
			args = { "acme/widgets#9" },
			fixture = "fixtures/sweep.json",
			exit = 3,
			output = "no PR for acme/widgets#9",
		},
		{
			name = "an event that is about no PR is skipped",
			fixture = { event = { kind = "github", name = "push", repo = "acme/widgets" } },
			output = "skipped: the push event is about no PR",
			json = { result = "skipped" },
		},
	},
}
