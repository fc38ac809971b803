--- about: Have your agent plan the day from the latest commits, the uncommitted work and the TODO file
--- capabilities: git.read, fs.read, agent

local TODO_FILES = { "TODO.md", "TODO", "todo.md", "todo.txt" }
local MOST_TODO_LINES = 200

local function todo(): string
	for _, path in TODO_FILES do
		local text = fs.read(path)
		if text then
			local lines = string.split(text, "\n")
			return table.concat(lines, "\n", 1, math.min(#lines, MOST_TODO_LINES))
		end
	end
	return "(there is no TODO file)"
end

local function run()
	local state = git.state()
	local lines = {
		"Brief me on this project in a few lines, then plan my day in three bullets. Change nothing.",
		`\nBranch: {state.branch or "none"}; changed files: {state.changed}; untracked files: {state.untracked}`,
		"\nLatest commits:",
	}
	for _, commit in git.log({ max = 20 }) do
		table.insert(lines, `{commit.date} {commit.author}: {commit.subject}`)
	end
	table.insert(lines, `\nTo do:\n{todo()}`)
	return agent.prompt({ text = table.concat(lines, "\n") }).text
end

local PROJECT = {
	git = {
		state = { branch = "main", changed = 1, untracked = 0 },
		log = { { date = "2027-03-01T17:00:00Z", author = "Mona", subject = "Cache the avatars" } },
	},
	fs = { read = { ["TODO.md"] = "- Expire the cache" } },
	agent = { prompt = { text = "Start with the cache's expiry" } },
}

return {
	run = run,
	examples = {
		{ name = "the plan is printed", yes = true, fixture = PROJECT, output = "Start with the cache's expiry" },
		{ name = "without --yes the agent is not asked", fixture = PROJECT, exit = 4 },
	},
}
