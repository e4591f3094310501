-- Run by BenchmarkPlugin.
local t = require('helpers')
local T = {}

local function percentile(values, share)
  table.sort(values)
  return values[math.ceil(#values * share)]
end

--- What Neovim itself reports for sourcing the plugin, its only work before the first screen.
function T.startup()
  local times = {}
  for i = 1, 31 do
    local load = 'set rtp^=' .. vim.fn.fnameescape(t.plugin)
    t.run({ vim.v.progpath, '--headless', '--clean', '--cmd', load, '--startuptime', 'log' .. i, '+quit' })
    times[i] = tonumber(t.read('log' .. i):match('([%d.]+) +[%d.]+: sourcing [^\n]*plugin/agent%-ls%.lua'))
  end
  io.write(('start-up: median %.2f ms, worst %.2f ms\n'):format(percentile(times, 0.5), percentile(times, 1)))

  t.open('a.txt', 'one\n')
  local started = os.clock()
  require('agent-ls.server').start_with_first_file()
  io.write(('launching the server, processor time: %.1f ms\n'):format((os.clock() - started) * 1000))
end

local function answer(line_count)
  local lines = {}
  for i = 1, line_count / 10 do
    local prose = '- Item with **bold** text and `code` in it\n'
    lines[i] = ('## Part %d\n\n%s\n```lua\nlocal n = %d\nprint(n + 1)\n```\n'):format(i, prose:rep(3), i)
  end
  return table.concat(lines)
end

local function cpu_ms()
  return os.clock() * 1000
end

--- A timer asks to run each millisecond. The longest time between two runs is the longest stall.
function T.stream()
  vim.o.columns, vim.o.lines = 200, 50
  t.script({ text = answer(10000) })
  vim.cmd('Agent toggle')
  t.sees('test/scripted')

  local render, deltas, marks = require('agent-ls.chat.render'), 0, {}
  local draw = render.event
  render.event = function(event)
    if event.type == 'text' then
      deltas = deltas + 1
      marks[deltas] = cpu_ms()
    end
    draw(event)
  end
  local timer, gaps, busy, last, last_cpu = vim.uv.new_timer(), {}, {}, vim.uv.hrtime(), cpu_ms()
  local function tick()
    -- Without a terminal, nothing else would draw the screen.
    vim.cmd.redraw()
    table.insert(gaps, (vim.uv.hrtime() - last) / 1e6)
    table.insert(busy, cpu_ms() - last_cpu)
    last, last_cpu = vim.uv.hrtime(), cpu_ms()
    timer:start(1, 0, vim.schedule_wrap(tick))
  end
  local started = vim.uv.hrtime()
  vim.cmd('Agent ask write a lot')
  tick()
  t.finish(70000)
  timer:stop()
  t.has(t.text('chat'), answer(10000):sub(1, -2))

  local costs, fifth = {}, math.floor(deltas / 5)
  for i = 1, 5 do
    costs[i] = ('%.0f'):format((marks[i * fifth] - marks[(i - 1) * fifth + 1]) * 1000 / fifth)
  end
  io.write(('stream: %d deltas in %.1f s\n'):format(deltas, (vim.uv.hrtime() - started) / 1e9))
  io.write(('stall: p99 %.1f ms, worst %.1f ms\n'):format(percentile(gaps, 0.99), percentile(gaps, 1)))
  io.write(('stall, processor time only: worst %.1f ms\n'):format(percentile(busy, 1)))
  io.write(('cost per delta, by fifth of the answer: %s µs\n'):format(table.concat(costs, ', ')))
end

return T
