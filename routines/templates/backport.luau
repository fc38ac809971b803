--- about: Open a PR that copies a merged PR to each branch named by a label such as "backport release-1.x"
--- help: It needs no checkout, and only ever creates branches. A conflict is told on the PR, and left to a person.
--- capabilities: github.read, github.write
--- usage: arg "[pr]" help="The PR's number; the event's if left out"

type Commit = { sha: string, tree: { sha: string }, parents: { { sha: string } } }
type State = { pr: number?, conflicts: { [string]: boolean }? }

local api: string

-- The body of an answer, or nil if its status is `absent`. Any other failure ends the run.
local function call(method: string, path: string, body: any?, absent: number?): any
	local answer: any = if method == "GET" then github.get(api .. path) else github.request(method, api .. path, body)
	if answer.status ~= absent and answer.status >= 300 then
		local why = answer.body and answer.body.message or ""
		joue.fail(joue.exit.remote, `GitHub returned {answer.status} for {method} {api}{path}: {why}`)
	end
	return if answer.status == absent then nil else answer.body
end

local function commit(sha: string): Commit
	return call("GET", `/git/commits/{sha}`)
end

local function came_from(pr: any, sha: string): boolean
	for _, other in call("GET", `/commits/{sha}/pulls?per_page=100`) do
		if other.number == pr.number then
			return true
		end
	end
	return false
end

-- The base as it was before the merge. A rebase merge leaves several commits, of which GitHub names only the last.
local function before_merge(pr: any): string
	local parents = commit(pr.merge_commit_sha).parents
	local sha = parents[1].sha
	for _ = 2, if #parents == 1 then pr.commits else 1 do
		if not came_from(pr, sha) then
			break
		end
		sha = commit(sha).parents[1].sha
	end
	return sha
end

-- The API has no cherry-pick. Merging into a commit that has the target's files and the change's own parent is the
-- same three-way merge. Gives the tree, or nil after a conflict.
local function pick(from: string, to: string, onto: Commit): string?
	local stand_in =
		call("POST", "/git/commits", { message = "Backport [skip ci]", tree = onto.tree.sha, parents = { from } })
	local scratch = `backport-scratch/{stand_in.sha}`
	call("POST", "/git/refs", { ref = `refs/heads/{scratch}`, sha = stand_in.sha })
	local ok, merged =
		pcall(call, "POST", "/merges", { base = scratch, head = to, commit_message = "Backport [skip ci]" }, 409)
	github.request("DELETE", `{api}/git/refs/heads/{scratch}`)
	return if ok then merged and merged.commit.tree.sha else error(merged, 0)
end

-- What there is to tell, and whether a person has to step in.
local function backport(pr: any, target: string, conflicts: { [string]: boolean }): (string?, boolean?)
	local is_plain = target:match("^[%w._/-]+$") and not target:find("..", 1, true)
	local tip = is_plain and call("GET", `/git/ref/heads/{target}`, nil, 404)
	local branch = `backport/{pr.number}-to-{target}`
	if not tip then
		return "there is no such branch", true
	elseif call("GET", `/pulls?state=all&head={pr.base.repo.owner.login}:{branch}`)[1] then
		return nil
	elseif call("GET", `/git/ref/heads/{branch}`, nil, 404) then
		return `{branch} exists and has no PR; open one from it, or delete it and run this again`, true
	end

	local request =
		{ title = `[{target}] {pr.title}`, body = `Backport of #{pr.number}.`, head = branch, base = target }
	if not joue.acting then
		github.request("POST", `{api}/pulls`, request)
		return "it would be opened, unless it conflicts"
	end
	local onto, from, to = commit(tip.object.sha), before_merge(pr), pr.merge_commit_sha
	local tree = pick(from, to, onto)
	if not tree then
		local advice = `it conflicts; on {target}, run \`git cherry-pick -x -m 1 --first-parent {from}..{to}\``
		if not conflicts[target] then
			call("POST", `/issues/{pr.number}/comments`, { body = `Not backported to {target}: {advice}` })
		end
		conflicts[target] = true
		return advice, true
	elseif tree == onto.tree.sha then
		return "it has this change already"
	end
	local message = `{pr.title}\n\nBackport of #{pr.number} ({to}).`
	local picked = call("POST", "/git/commits", { message = message, tree = tree, parents = { onto.sha } })
	call("POST", "/git/refs", { ref = `refs/heads/{branch}`, sha = picked.sha })
	return `opened {call("POST", "/pulls", request).html_url}`
end

local function run(args: { pr: string? }): (nil, number)
	api = `/repos/{(github.repo() or joue.fail(joue.exit.usage, "this needs a repository")).repo}`
	local number = if args.pr then tonumber(args.pr) else joue.event and joue.event.pr
	local pr = call("GET", `/pulls/{number or joue.fail(joue.exit.usage, "this needs a PR's number")}`)
	local state: State = joue.state.get()
	local conflicts, code = state.pr == number and state.conflicts or {}, joue.exit.ok

	for _, label in if pr.merged then pr.labels else {} do
		local target = label.name:match("^[Bb]ackport (.+)$")
		if target and target ~= pr.base.ref then
			local news, is_stuck = backport(pr, target, conflicts)
			if news then
				print(`#{pr.number} to {target}: {if is_stuck then "not backported: " else ""}{news}`)
			end
			code = if is_stuck then joue.exit.act else code
		end
	end
	joue.state.set({ pr = number, conflicts = conflicts })
	return nil, code
end

return {
	run = run,
	examples = {
		{
			name = "a clean pick becomes a PR, and a conflict becomes a comment",
			yes = true,
			fixture = "fixtures/backport.json",
			exit = 10,
			output = { "to release-2: opened", "to release-1: not backported: it conflicts" },
			requests = { "refs/heads/backport/1-to-release-2", "Not backported to release-1" },
			no_requests = { "refs/heads/backport/1-to-release-1", "PATCH", "force" },
		},
		{
			name = "without --yes, it only shows the PRs that it would open",
			fixture = "fixtures/backport.json",
			exit = 4,
			planned = "POST /repos/acme/widgets/pulls",
			no_requests = "POST",
		},
	},
}
