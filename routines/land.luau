--- about: Land a PR: ask pr-next, wait for CI if it is still running, then pr land
--- help: Every gate belongs to `jouet pr land`, which judges the PR once more just before it merges.
--- capabilities: github.read, github.write
--- usage: arg "[pr]" help="A number, OWNER/NAME#NUMBER, a URL or a branch; the current PR if left out"
--- usage: flag "--repo <OWNER/NAME>" help="The repository, if not the current one"
--- usage: flag "--method <METHOD>" help="How to merge; squash unless given" { choices "squash" "merge" "rebase" }
--- usage: flag "--message <FORM>" help="Write the commit message from the PR's description, or its title alone; else the repository's setting applies" { choices "description" "title" }
--- usage: flag "--label <LABEL>" var=#true help="Land it only if it carries this label, given by someone with write access"
--- usage: flag "--all" requires="--label" conflicts="--sha" help="Land every open PR that carries --label, in turn"
--- usage: flag "--block-label <GLOB>" var=#true help="Refuse it if it carries such a label; unless given, do not merge and WIP in any spelling"
--- usage: flag "--into <BRANCH>" var=#true help="Land it only into this base, even if that is another PR's branch"
--- usage: flag "--author <LOGIN>" var=#true help="Land it only if this account opened it"
--- usage: flag "--update-type <TYPES>" var=#true help="Land it only if it is a Dependabot or Renovate update of these types: patch, minor, major"
--- usage: flag "--sha <SHA>" help="Refuse any head but this commit"
--- usage: flag "--required" help="Count only the checks that the base branch requires"
--- usage: flag "--ignore <GLOB>" var=#true help="Leave out checks with this name"
--- usage: flag "--allow-no-checks" help="Land it though no check ran"
--- usage: flag "--allow-threads" help="Land it with unresolved threads, where the base's rules allow that"
--- usage: flag "--update" help="If the branch is behind its base, update it and wait for CI"
--- usage: flag "--wait" help="Go on until it is merged or refused"
--- usage: flag "--timeout <DURATION>" help="How long to wait; 30m unless given"
--- usage: flag "--delete-branch" help="Delete its branch after the merge, unless another PR needs it"

type Flags = { [string]: any }
type Attempt = { ref: string, next: Verdict?, landed: Answer<Landing>? }
type Result = { pr: string, result: string, next: Verdict?, land: Landing?, ci: CiResult? }

-- With any of these, pr-next's verdict is not the one that counts, and pr land is asked at once.
local GATES = {
	"label",
	"author",
	"update_type",
	"block_label",
	"into",
	"message",
	"sha",
	"required",
	"ignore",
	"allow_threads",
	"update",
	"wait",
}

-- How long the judgement gives checks to show up.
local GRACE = "5m"

local function has_gates(flags: Flags): boolean
	for _, name in GATES do
		if flags[name] then
			return true
		end
	end
	return false
end

local function ask_to_land(pr: string?, flags: Flags, ready: Verdict?): Attempt
	local options = table.clone(flags)
	options.pr = pr
	if ready then
		options.repo = nil
	end
	local landed = jouet.pr_land(options)
	-- A preview would otherwise end by suggesting --yes, which mends neither.
	local code = landed.exit_code
	if landed.error and not ready and not joue.acting and (code == joue.exit.usage or code == joue.exit.not_found) then
		joue.fail(code, landed.error)
	end
	local ref = if landed.json.repo then `{landed.json.repo}#{landed.json.pr}` else pr or "the current PR"
	return { ref = ref, landed = landed, next = landed.json.next or (if landed.ok then ready else nil) }
end

local function attempt(pr: string?, flags: Flags, has_waited: boolean?): Attempt
	if has_gates(flags) then
		return ask_to_land(pr, flags)
	end
	local words = if flags.repo then { `--repo={flags.repo}`, "--", pr } else { "--", pr }
	local ok, found = pcall(joue.call, "pr-next", words)
	if not ok and has_waited and found.exit_code == joue.exit.remote then
		-- pr land sits out an outage, so the wait was not for nothing.
		return ask_to_land(pr, flags)
	elseif not ok then
		error(found, 0)
	end
	local step = found.prs[1] or joue.fail(joue.exit.not_found, `no PR for {found.not_found[1]}`)
	local ref = `{step.repo}#{step.number}`
	return if step.action == "ready_to_merge" then ask_to_land(ref, flags, step) else { ref = ref, next = step }
end

-- Nothing would run a red job again once the PR is mended, so after an event "not yet" is no failure.
local function not_yet(code: number): number
	return if joue.event then joue.exit.waiting else code
end

local function print_checks(ci: CiResult)
	for _, name in ci.missing or {} do
		print(`  not started: {name}`)
	end
	for _, check in ci.checks or {} do
		local is_late = check.state == "pending" and ci.result == "timeout"
		if is_late or check.state == "fail" or check.state == "cancelled" then
			print(`  {check.state}: {check.name}{if check.url then `  {check.url}` else ""}`)
		end
	end
end

local function report(tried: Attempt): (Result, number)
	local ref, next, landed = tried.ref, tried.next, tried.landed
	local land = landed and landed.json
	local result = if land then land.result or "refused" else "not_ready"
	if not land and (next.action == "merged" or next.action == "queued") then
		result = if next.action == "merged" then "already_merged" else "queued"
	end

	if result == "merged" then
		print(`merged {ref}{if land.merge_commit then ` as {land.merge_commit}` else ""}`)
		if land.branch then
			print(land.branch)
		end
	elseif result == "already_merged" then
		print(`{ref} is already merged`)
	elseif result == "queued" then
		print(`queued {ref}: it is in the merge queue, and not merged yet`)
	elseif result == "skipped" then
		print(`skipped {ref}: {land.reason}`)
	elseif result == "dry_run" then
		print(`{ref} is ready to land{if next then `: {next.reason}` else ""}`)
		print(`  {table.concat(land.plan, "\n  ")}`)
	elseif next then
		print(if result == "refused" then landed.error else `{ref} is not ready to land: {next.action}: {next.reason}`)
		print_checks(land and land.ci or {})
		if next.command then
			print(`next: {next.command}`)
		end
		local code = if landed then landed.exit_code else joue.exit.precondition
		return { pr = ref, result = result, next = next, land = land },
			if result == "refused" then code else not_yet(code)
	else
		print(landed.error or `pr land refused (exit {landed.exit_code})`)
		return { pr = ref, result = result, land = land }, landed.exit_code
	end
	return { pr = ref, result = result, land = land }, joue.exit.ok
end

local function is_pending(tried: Attempt): boolean
	local has_waited = tried.landed and tried.landed.json.result ~= "not_ready"
	return joue.acting and not has_waited and tried.next ~= nil and tried.next.action == "checks_pending"
end

local function finish(tried: Attempt, flags: Flags): (Result, number)
	if not is_pending(tried) then
		return report(tried)
	end
	print(`{tried.ref}: {tried.next.reason}; waiting for CI`)
	local ci = wait.ci({
		tried.ref,
		timeout = flags.timeout,
		required = flags.required,
		ignore = flags.ignore,
		appear_timeout = GRACE,
	})
	-- Whether a PR without checks may land, or what to do about a conflict, is for the next judgement to say.
	if ci.ok or ci.json.result == "no_checks" or ci.json.result == "conflict" then
		return report(attempt(tried.ref, flags, true))
	end
	local is_late = ci.exit_code == joue.exit.timeout
	print(ci.error or `CI did not {if is_late then "finish in time" else "pass"} (exit {ci.exit_code})`)
	print_checks(ci.json)
	if ci.json.message then
		print(ci.json.message)
	end
	print(`next: jouet wait ci {tried.ref}`)
	local result = { pr = tried.ref, result = if is_late then "timeout" else "ci_failed", ci = ci.json }
	return result, if ci.error then ci.exit_code else not_yet(ci.exit_code)
end

local function labelled(flags: Flags): { string }
	local repo = flags.repo
		or (github.repo() or joue.fail(joue.exit.usage, "no --repo given and no GitHub remote here")).repo
	local refs = {}
	for _, pr in
		github.paginate(`/repos/{repo}/pulls?state=open&sort=created&direction=asc&per_page=100`, { max_pages = 1000 })
	do
		for _, label in pr.labels do
			if label.name:lower() == flags.label[1]:lower() then
				table.insert(refs, `{repo}#{pr.number}`)
			end
		end
	end
	return refs
end

-- What is ready lands first, so that one slow PR holds up no other.
local function land_all(flags: Flags)
	local at_once = table.clone(flags)
	if joue.acting then
		at_once.wait, at_once.update = nil, nil
	end
	local results, worst, later, dependants = joue.array({}), joue.exit.ok, {}, {}
	local function keep(result: Result, code: number)
		table.insert(results, result)
		worst = if worst == joue.exit.ok or (worst == joue.exit.waiting and code ~= joue.exit.ok) then code else worst
	end
	for _, ref in labelled(flags) do
		local tried = attempt(ref, at_once)
		local may_pass = tried.landed.json.result == "queued" or (tried.next and tried.next.kind == "wait")
		local is_behind = tried.next and tried.next.action == "behind_base"
		if joue.acting and may_pass and tried.next and tried.next.action == "depends_on" then
			table.insert(dependants, ref)
		elseif is_pending(tried) or (joue.acting and (flags.wait and may_pass or flags.update and is_behind)) then
			table.insert(later, ref)
		else
			keep(report(tried))
		end
	end
	for _, ref in later do
		keep(finish(attempt(ref, flags), flags))
	end
	-- One that has landed may be what another was waiting for.
	repeat
		local left = {}
		for _, ref in dependants do
			local tried = attempt(ref, at_once)
			if tried.next and tried.next.action == "depends_on" then
				table.insert(left, ref)
			else
				keep(finish(if tried.landed.ok then tried else attempt(ref, flags), flags))
			end
		end
		local is_stuck = #left == #dependants
		dependants = left
	until is_stuck
	for _, ref in dependants do
		keep(finish(attempt(ref, flags), flags))
	end
	if #results == 0 then
		print(`no open PR carries the label {flags.label[1]}`)
	end
	return { prs = results }, worst
end

local function run(args: Flags)
	local flags = table.clone(args)
	flags.pr, flags.all = nil, nil
	if args.all and args.pr then
		joue.fail(joue.exit.usage, "--all lands every PR with the label, so it takes no PR")
	elseif args.all then
		return land_all(flags)
	elseif joue.event and not (joue.event.pr or args.pr) then
		print(`skipped: the {joue.event.name} event is about no PR`)
		return { result = "skipped" }
	end
	return finish(attempt(args.pr, flags), flags)
end

return {
	run = run,
	examples = {
		{
			name = "without --yes, a ready PR is only previewed",
			args = { "acme/widgets#1" },
			fixture = "fixtures/prs.json",
			exit = 4,
			output = { "acme/widgets#1 is ready to land", "squash-merge acme/widgets#1" },
			planned = { "jouet pr land acme/widgets#1" },
			no_requests = { "--yes" },
		},
		{
			name = "with --yes, it waits for CI and then merges",
			args = { "acme/widgets#2" },
			yes = true,
			fixture = "fixtures/prs.json",
			output = { "waiting for CI", "merged acme/widgets#2 as" },
			requests = { "jouet wait ci acme/widgets#2", "jouet pr land acme/widgets#2 --yes" },
			json = { pr = "acme/widgets#2", result = "merged" },
		},
		{
			name = "a red PR is refused, with the next command",
			args = { "acme/widgets#3" },
			yes = true,
			fixture = "fixtures/prs.json",
			exit = 4,
			output = { "is not ready to land: checks_failing: 1 failing: test", "next: jouet wait ci acme/widgets#3" },
			no_requests = { "pr land" },
		},
		{
			name = "a PR without the label is skipped",
			args = { "acme/widgets#3", "--label", "automerge" },
			fixture = "fixtures/prs.json",
			output = "skipped acme/widgets#3: it does not carry the label automerge",
			planned = {},
		},
	},
}
