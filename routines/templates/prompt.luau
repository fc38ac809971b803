--- about: Ask the agent an automation's `prompt`
--- capabilities: agent
--- usage: flag "--given <json>" help="The prompt, and the placeholders that only the service knows"

local function json(value: any): string
	return if value and next(value) then joue.encode("json", value) else "{}"
end

local function placeholders(known: { [string]: string }): { [string]: string }
	local event: any = joue.event or {}
	local api_args = table.clone(event.args or {})
	api_args.text = api_args.text or event.text

	known.state = json(joue.state.get())
	known.text = event.text or ""
	known.apiArgs = json(event.kind == "api" and api_args)
	known.githubEvent = json(
		(event.kind == "github" or event.kind == "comment")
			and (event.payload or { name = event.name, action = event.action, repo = event.repo, pr = event.pr })
	)
	return known
end

return {
	run = function(args: { given: string })
		local given = joue.decode("json", args.given)
		-- One pass, so that a placeholder in an event's text stays text.
		local text = string.gsub(given.prompt, "{(%a+)}", placeholders(given.known))
		return agent.prompt({ text = text }).text
	end,
}
