if vim.g.loaded_agent_ls then
  return
end
vim.g.loaded_agent_ls = true

if vim.fn.has('nvim-0.11') == 0 then
  vim.notify('agent-ls needs Neovim 0.11 or later.', vim.log.levels.ERROR)
  return
end

vim.api.nvim_create_user_command('Agent', function(command)
  require('agent-ls.commands').run(command)
end, {
  nargs = '*',
  range = true,
  desc = 'Chat with the agent, or have it edit a range',
  complete = function(lead, line, column)
    return require('agent-ls.commands').complete(lead, line:sub(1, column))
  end,
})

for name in ('toggle edit attach stop question allow deny next prev keep revert continue diff history'):gmatch('%S+') do
  vim.api.nvim_set_keymap('n', '<Plug>(agent-ls-' .. name .. ')', '<Cmd>Agent ' .. name .. '<CR>', { noremap = true })
end
for _, name in ipairs({ 'edit', 'attach' }) do
  local options = { noremap = true, silent = true }
  vim.api.nvim_set_keymap('x', '<Plug>(agent-ls-' .. name .. ')', ':Agent ' .. name .. '<CR>', options)
end
for name, part in pairs({ accept = '', ['accept-word'] = "'word'", ['accept-line'] = "'line'" }) do
  local keys = "<Cmd>lua require('agent-ls.suggestions').accept(" .. part .. ')<CR>'
  vim.api.nvim_set_keymap('i', '<Plug>(agent-ls-' .. name .. ')', keys, { noremap = true })
end

-- The server starts with the first file, but only once Neovim has drawn it.
local function autostart()
  vim.defer_fn(function()
    if require('agent-ls.config').autostart then
      require('agent-ls.server').start_with_first_file()
    end
  end, 1)
end

if vim.v.vim_did_enter == 1 then
  autostart()
else
  vim.api.nvim_create_autocmd('VimEnter', { once = true, callback = autostart })
end
