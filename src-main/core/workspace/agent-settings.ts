/** The folders of other agents whose skills Belay reads too. */
export const skillClients = ['.agents', '.claude', '.codex', '.cursor'];
export const projectSkillFolders = ['.belay', ...skillClients, '.github'].map((name) => `${name}/skills`);
