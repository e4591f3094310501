---@meta
-- The parts of the server's messages that the plugin reads.

---@class agent-ls.Hunk
---@field id string
---@field range lsp.Range
---@field oldText string
---@field newText string
---@field conflict? boolean

---@class agent-ls.Review
---@field revision integer
---@field files agent-ls.ReviewFile[]

---@class agent-ls.ReviewFile: agent-ls.Change
---@field name string
---@field turnIds string[]

---@alias agent-ls.Usage { inputTokens: integer, outputTokens: integer, contextTokens: integer, contextWindow: integer,
--- cost?: number, conversationCost?: number }

---@class agent-ls.UndoResult
---@field found? boolean
---@field turns? integer How many messages a rewind drops.
---@field files? { name: string, action: string, observed?: boolean }[]
---@field turnId? string
---@field restored string[]
---@field conflicts { uri: string, reason: string, hunkIds?: string[], canForce?: boolean }[]
---@field notes? string[]
---@field message? string

---@class agent-ls.Change
---@field files? integer How many files a folder's one row stands for.
---@field more? integer How many files are left out after this row.
---@field observed? boolean
---@field uri string
---@field kind 'create'|'edit'|'move'|'delete'
---@field diff string
---@field before? string
---@field after? string
---@field hunks? agent-ls.Hunk[]

---@class agent-ls.ToolResult
---@field ok boolean
---@field content string
---@field message string For the model.
---@field summary? string For the user. Conversations from version 0.1 have none.
---@field data? table
---@field changes? agent-ls.Change[]

---@class agent-ls.Event
---@field type string
---@field conversationId? string
---@field turnId? string
---@field model? string
---@field mode? string
---@field message? string
---@field attachments? string[]
---@field text? string
---@field callId? string
---@field locations? { uri: string, range?: lsp.Range }[]
---@field summary? string
---@field result? agent-ls.ToolResult
---@field usage? agent-ls.Usage
---@field kind? string
---@field effort? string
---@field resumed? boolean
---@field canResume? boolean
---@field interrupted? boolean
---@field reason? string
---@field provider? string
---@field level? string
---@field stopReason? string
---@field local? boolean The server answers this turn itself.

---@class agent-ls.Question
---@field conversationId? string
---@field callId string
---@field tool string
---@field arguments any
---@field summary string
---@field risk string
---@field detail? string
---@field command? string
---@field changes? agent-ls.Change[]
---@field offersAuto? boolean
---@field needsPerson? boolean
---@field decisions string[]
