--- about: Pass on a message from another system, with what the PR that it names needs next
--- help: Call it with a body such as {"text": "The preview is up", "args": {"pr": 7}}.
--- capabilities: github.read
--- usage: arg "[pr]" help="A PR that the message is about"

local function run(args: { pr: string? })
	local text = joue.event and joue.event.text
	if not (text or args.pr) then
		joue.fail(joue.exit.usage, "the call has no text and no args.pr")
	elseif text then
		print(text)
	end
	if not args.pr then
		return { text = text }
	end

	local pr = github.prs({ prs = args.pr }).prs[1] or joue.fail(joue.exit.not_found, `no PR {args.pr}`)
	print(`{pr.repo}#{pr.number} {pr.title}: {pr.next.reason}\n  {pr.url}`)
	return { text = text, pr = pr.number, next = pr.next }
end

return {
	run = run,
	examples = {
		{
			name = "a message is passed on",
			fixture = { event = { kind = "api", name = "api", text = "The backup is done" } },
			output = "The backup is done",
			json = { text = "The backup is done" },
		},
		{ name = "an empty call is refused", fixture = { event = { kind = "api", name = "api" } }, exit = 2 },
	},
}
