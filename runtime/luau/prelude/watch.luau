-- Tells the host when the program reads certain fields of a table. See `FieldWatch` in program.ts.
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

-- These see past a metatable. They are wrapped from the start, since a program may have fetched one before there is a
-- watch, as `pairs(github.request(...))` does.
local function wrapRawFunctions(globals, tableLibrary)
	-- Loops call these two often, so a call that cannot fail goes round the slow wrapper.
	local slowPairs, slowNext = revealing(pairs), revealing(next)
	function globals.pairs(t)
		local isPlain = type(t) == "table" and not heldAside[t]
		return (if isPlain then pairs else slowPairs)(t)
	end
	function globals.next(t, key)
		local isPlain = type(t) == "table" and not heldAside[t] and (key == nil or rawget(t, key) ~= nil)
		return (if isPlain then next else slowNext)(t, key)
	end
	for _, name in { "rawget", "rawset", "getmetatable", "setmetatable" } do
		globals[name] = revealing(globals[name])
	end
	for _, name in { "clear", "freeze", "foreach" } do
		tableLibrary[name] = revealing(tableLibrary[name])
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
local function setWatches(values: { any }, watches: { any }, onRead: (id: number) -> ())
	-- From here on Luau inlines none of the library's functions, which would bypass the wrappers.
	getfenv(1)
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

return { wrapRawFunctions = wrapRawFunctions, setWatches = setWatches }
