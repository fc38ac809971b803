--- about: List a repository's newest open PRs
--- capabilities: github.read
--- usage: flag "--repo <OWNER/NAME>" help="The repository, if not the current one"

local function run(args: { repo: string? })
	local repo = args.repo or (github.repo() or joue.fail(joue.exit.usage, "no GitHub remote here", "give --repo")).repo
	local answer = github.get(`/repos/{repo}/pulls?per_page=10`)
	if answer.status ~= 200 then
		joue.fail(joue.exit.remote, `GitHub returned {answer.status} for {repo}`)
	end

	local numbers = joue.array({})
	for _, pr in answer.body do
		print(`#{pr.number} {pr.title}`)
		table.insert(numbers, pr.number)
	end
	-- What is printed is the text output, and the table is what --json prints.
	return { prs = numbers }
end

return {
	run = run,
	-- `joue test` runs these offline. Run the routine with `--record FILE` to make another.
	examples = {
		{
			name = "each open PR gets a line",
			args = { "--repo", "acme/widgets" },
			fixture = "fixtures/starter.json",
			output = "#7 Add a retry to the uploader",
			json = { prs = { 7 } },
		},
	},
}
