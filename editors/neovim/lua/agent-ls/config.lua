---@class agent-ls.Options
---@field cmd? string[] The server's command line.
---@field settings? table Overrides config.toml, with the same keys.
---@field autostart? boolean Start the server with the first file, rather than the first :Agent.
---@field side? 'left'|'right' Where the chat opens.
---@field width? number The chat's columns or, below 1, its share of the screen.
---@field completion? table<string, boolean> `false` switches suggestions off for a file type.

---@type agent-ls.Options
return { autostart = true, side = 'right', width = 0.4, completion = {} }
