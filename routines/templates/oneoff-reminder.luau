--- about: Remind you of something, once
--- usage: flag "--text <TEXT>" required=#true help="What to say"
--- usage: args_override_self #false

local function run(args: { text: string })
	print(`Reminder: {args.text}`)
	-- Trying it by hand must not use it up.
	if joue.event then
		joue.stop()
	end
end

return {
	run = run,
	examples = {
		{
			name = "it says the text",
			args = { "--text", "Renew the certificate" },
			output = "Reminder: Renew the certificate",
		},
	},
}
