-- Tells the host when the program reads certain fields of a table. See `Watch` in program.ts.
-- Luau has no hook for a field that is present, so these are held aside until the first read, which makes the table a
-- plain one again.

local place, shapes = ...
local heldAside = shapes.heldAside

-- Puts the fields back, and tells the host.
local function reveal(t: unknown)
	if heldAside[t] then
		getmetatable(t).__iter(t)
	end
end

local function revealing(original: (...any) -> ...any)
	return function(...)
		reveal((...))
		local results = table.pack(pcall(original, ...))
		if not results[1] then
			place.raise(results[2])
		end
		return table.unpack(results, 2, results.n)
	end
end

local areRawFunctionsWrapped = false

-- These see past a metatable. They are wrapped only once there is a watch, so other runs pay nothing.
local function wrapRawFunctions()
	areRawFunctionsWrapped = true
	-- This also stops Luau from inlining the library's functions, which would bypass the wrappers.
	local environment = getfenv(1)
	local wrapped = { table = table.clone(_G.table) }
	for _, name in { "next", "pairs", "rawget", "rawset", "getmetatable", "setmetatable" } do
		wrapped[name] = revealing(_G[name])
	end
	for _, name in { "clear", "freeze", "foreach" } do
		wrapped.table[name] = revealing(table[name])
	end
	table.freeze(wrapped.table)
	for name, value in wrapped do
		if rawget(environment, name) == nil then
			environment[name] = value
		end
	end
end

local function watch(target, keys: { string }, onRead: () -> ())
	local fields = {}
	for _, key in keys do
		fields[key], target[key] = target[key], nil
	end
	heldAside[target] = fields

	-- `t` is the target or a clone of it.
	local function putBack(t)
		setmetatable(t, nil)
		for key, value in heldAside[t] do
			t[key] = value
		end
		heldAside[t] = nil
		onRead()
		return next, t
	end
	setmetatable(target, {
		__iter = putBack,
		__index = function(t, key)
			if heldAside[t][key] ~= nil then
				putBack(t)
			end
			return rawget(t, key)
		end,
		__newindex = function(t, key, value)
			heldAside[t][key] = nil
			rawset(t, key, value)
		end,
	})
end

-- Sets the watches on the values that a host function returned.
return function(values: { any }, watches: { any }, onRead: (id: number) -> ())
	if not areRawFunctionsWrapped then
		wrapRawFunctions()
	end
	for _, wanted in watches do
		local target = values
		for _, step in wanted.path do
			target = target[step]
		end
		watch(target, wanted.keys, function()
			onRead(wanted.id)
		end)
	end
end
