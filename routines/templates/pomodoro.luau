--- about: Call a break after each round of work, a long one after every fourth, and then stop
--- usage: flag "--rounds <N>" default="8" help="How many rounds"
--- usage: args_override_self #false

type State = { round: number? }

local function run(args: { rounds: string })
	local rounds = tonumber(args.rounds) or joue.fail(joue.exit.usage, "--rounds takes a number")
	local state: State = joue.state.get()
	local round = (state.round or 0) + 1

	if round >= rounds then
		print(`Round {round} of {rounds} is over, and so is the session.`)
		joue.stop()
	else
		local pause = if round % 4 == 0 then "a long break" else "five minutes"
		print(`Round {round} of {rounds} is over. Note the next step, and take {pause}.`)
	end
	joue.state.set({ round = if round >= rounds then 0 else round })
end

return {
	run = run,
	examples = {
		{ name = "a short break", output = { "Round 1 of 8", "five minutes" } },
		{ name = "a long break", fixture = { state = { round = 3 } }, output = "a long break" },
		{ name = "the end", fixture = { state = { round = 7 } }, output = "and so is the session" },
	},
}
