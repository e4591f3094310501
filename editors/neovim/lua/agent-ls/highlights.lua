local LINKS = {
  AgentLsUser = 'Title',
  AgentLsAgent = 'Function',
  AgentLsMuted = 'Comment',
  AgentLsFolded = 'Normal',
  AgentLsKey = 'Special',
  AgentLsOk = 'DiagnosticOk',
  AgentLsWorking = 'DiagnosticInfo',
  AgentLsWarning = 'DiagnosticWarn',
  AgentLsError = 'DiagnosticError',
  AgentLsAdded = 'Added',
  AgentLsRemoved = 'Removed',
  AgentLsAddedLine = 'DiffAdd',
  AgentLsRemovedLine = 'DiffDelete',
  AgentLsConflictLine = 'DiffChange',
}

-- Default links outlast a change of colour scheme.
for group, target in pairs(LINKS) do
  vim.api.nvim_set_hl(0, group, { link = target, default = true })
end
