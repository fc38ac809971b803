-- Reads a message from the host. The format is described in wire.ts.

local _, shapes = ...
local marks, LIST = shapes.marks, shapes.LIST

local FALSE, TRUE, NUMBER, STRING, LIST_TAG, OBJECT, NEW_KEY, KNOWN_KEY = 1, 2, 3, 4, 5, 6, 8, 9
local HEADER_BYTES = 4

local bytes: buffer, at: number, keys: { string }

local function value(): unknown
	local start = at
	local tag = buffer.readu8(bytes, start)
	if tag <= TRUE then
		at = start + 1
		return if tag < FALSE then nil else tag == TRUE
	elseif tag == NUMBER then
		at = start + 9
		return buffer.readf64(bytes, start + 1)
	end

	local word = buffer.readu32(bytes, start + 1)
	at = start + 5
	if tag == KNOWN_KEY then
		return keys[word]
	elseif tag == STRING or tag == NEW_KEY then
		local text = buffer.readstring(bytes, at, word)
		at += word
		if tag == NEW_KEY then
			table.insert(keys, text)
		end
		return text
	elseif tag == OBJECT then
		local object = {}
		for _ = 1, word do
			local key = value()
			object[key] = value()
		end
		return object
	end

	assert(tag == LIST_TAG)
	local list = table.create(word)
	for index = 1, word do
		list[index] = value()
	end
	marks[list] = LIST
	return list
end

-- Returns the message's values and their number, since any of them may be nil.
return function(message: buffer): ({ any }, number)
	bytes, at, keys = message, HEADER_BYTES, {}
	local values = value()
	bytes, keys = nil :: any, nil :: any
	return values :: any, buffer.readu32(message, HEADER_BYTES + 1)
end
