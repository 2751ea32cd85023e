package agent

import "skillpkg/internal/plugin"

// Habits are how a coding agent finds its skills. They are data, which [look]
// alone reads, and TestRealAgents holds them against the agents themselves.
type habits struct {
	// places are the skills directories that it reads, best first.
	places []place
	climb  climb
	layout layout
	// parser is nil if it is not known how the agent reads a SKILL.md.
	parser     *parser
	duplicates duplicates
	// hiddenWins is set if a skill that is kept from the model still takes the
	// name from a lesser one.
	hiddenWins bool
	// reserved are built-in skills that beat a project's, though not the user's.
	reserved []string
	switches switches
	// room is how many characters of descriptions it sends to the model. Zero
	// means that this is not known.
	room int
	// needsTrust is set if it reads no project's skills until told to trust the folder.
	needsTrust bool
	// pluginManifests make a plugin of the folder that holds one, and the
	// plugin's name is put before those of the skills in it.
	pluginManifests []string
}

// A place is a skills directory, or a settings file, as [Env.place] reads it.
// A path that starts with "./" lies in the folder where the agent is started,
// and one with "^/" there and in each folder above, up to the repository's root.
type place struct {
	path string
	// unless lists variables, any of which stops the agent from reading it.
	unless string
	// never is set for a directory that it passes over even on its way upwards.
	never bool
}

// A climb says how far upwards an agent looks where no repository's root stops it.
type climb int

const (
	toTheTop climb = iota
	upToHome
	belowHome
	onlyInRepository
)

// A layout says where in a skills directory an agent finds a SKILL.md.
type layout struct {
	// depth counts folders, so that 1 is NAME/SKILL.md.
	depth int
	// nested is set if the search goes on inside a skill.
	nested bool
	// skipsHidden and skipsModules pass over folders that start with a dot, and
	// over node_modules.
	skipsHidden, skipsModules bool
	// plugins is set if a folder with a plugin's manifest gives the skills in it.
	plugins bool
	// skipsLinkedFile passes over a SKILL.md that is itself a link.
	skipsLinkedFile bool
	// ignoreFiles are obeyed inside the directory. They have git's syntax.
	ignoreFiles []string
}

// duplicates says what becomes of two skills of one name.
type duplicates int

const (
	notKnown duplicates = iota
	firstWins
	allOffered
	// firstUsuallyWins is for an agent that reads every file at once, and keeps
	// whichever it finishes last.
	firstUsuallyWins
)

const (
	// anyDepth also ends a search through links that form a cycle.
	anyDepth = 64
	// ampleRoom is for an agent that sent every description of the largest set
	// that was tried, 52,055 characters.
	ampleRoom = 1 << 30

	claudeHome   = "${CLAUDE_CONFIG_DIR:-~/.claude}"
	codexHome    = "${CODEX_HOME:-~/.codex}"
	copilotHome  = "${COPILOT_HOME:-~/.copilot}"
	geminiParent = "${GEMINI_CLI_HOME:-~}"
	geminiHome   = geminiParent + "/.gemini"
	openCodeHome = xdg + "/opencode"
	piHome       = "${PI_CODING_AGENT_DIR:-~/.pi/agent}"
	qwenHome     = "${QWEN_HOME:-~/.qwen}"
)

// hostHabits are all that a host needs, since it lists its skills itself.
var hostHabits = habits{duplicates: firstWins, room: ampleRoom}

func claudeCode() Agent {
	return Agent{
		ID: claudeCodeID, Name: "Claude Code", Tested: "2.1.358", ProjectDir: ".claude/skills", aliases: "claude",
		user: claudeHome + "/skills", signs: "./.claude ./CLAUDE.md " + claudeHome,
		habits: habits{
			places: places(claudeHome+"/skills", "^/.claude/skills"),
			climb:  belowHome,
			layout: layout{depth: 1, plugins: true},
			parser: &parser{
				closesAnywhere: true, repair: quoteSpecialValues, repeatable: anyKey, neverRefuses: true,
				name: folderName, description: orBody,
				manualWords: "true yes on 1", paths: pathsUnlessAll,
			},
			duplicates: firstWins,
			reserved:   []string{"claude-api"},
			switches: switches{
				files: places(claudeHome+"/settings.json", "./.claude/settings.json", "./.claude/settings.local.json"),
				read:  skillOverrides,
			},
			room: 20_000,
		},
	}
}

func codex() Agent {
	return Agent{
		ID: "codex", Name: "Codex", Tested: "0.177.3", ProjectDir: sharedDir, aliases: "codex-cli openai-codex",
		user: sharedUserDir, signs: "./.codex " + codexHome + " /etc/codex",
		habits: habits{
			places: places("^/"+sharedDir, "^/.codex/skills", sharedUserDir, codexHome+"/skills"),
			climb:  onlyInRepository,
			layout: layout{depth: 6, nested: true, skipsHidden: true, skipsLinkedFile: true},
			parser: &parser{
				refusesMark: true, repair: quoteColonsAndBrackets, repeatable: otherKeys,
				name: orFolderName, maxName: 64,
				kinds:      map[string]kind{"name": scalar | null, "description": scalar, "metadata": mapping | null},
				policyFile: "agents/openai.yaml",
			},
			duplicates:      allOffered,
			switches:        switches{files: places(codexHome + "/config.toml"), read: skillsConfig},
			pluginManifests: []string{".codex-plugin/plugin.json", plugin.Manifest},
		},
	}
}

func copilot() Agent {
	return Agent{
		ID: copilotID, Name: "GitHub Copilot", Tested: "1.0.102", ProjectDir: sharedDir, aliases: "copilot",
		user: copilotHome + "/skills", signs: "./.github/skills " + copilotHome,
		habits: habits{
			places: append(places("^/.github/skills", "^/"+sharedDir, "^/.claude/skills", copilotHome+"/skills"),
				place{path: sharedUserDir, unless: "COPILOT_HOME"}, place{path: "~/.claude/skills", never: true}),
			climb:  upToHome,
			layout: layout{depth: anyDepth, skipsHidden: true},
			parser: &parser{
				name: orFolderName, maxName: 64, nameRule: asciiName, hyphenates: " ",
				description: orBody, maxDescription: 1024,
				kinds: map[string]kind{
					"name": text | date, "description": text | date, "argument-hint": text | date | null, "allowed-tools": text | textList,
					"user-invocable": boolean, "disable-model-invocation": boolean,
				},
				manualWords: "true",
			},
			duplicates: firstWins, hiddenWins: true,
			switches: switches{files: places(copilotHome + "/settings.json"), read: disabledSkills},
			room:     11_000,
		},
	}
}

func geminiCLI() Agent {
	return Agent{
		ID: "gemini-cli", Name: "Gemini CLI", Tested: "0.72.0", ProjectDir: sharedDir, aliases: "gemini",
		user: geminiHome + "/skills", signs: "./.gemini " + geminiHome,
		habits: habits{
			places: places("./"+sharedDir, "./.gemini/skills", geminiParent+"/"+sharedDir, geminiHome+"/skills"),
			layout: layout{depth: 1, skipsHidden: true, skipsModules: true},
			parser: &parser{
				fallsBackToLines: true, hyphenates: `:\/<>*?"|`, description: mayBeEmpty,
			},
			duplicates: firstWins,
			switches:   switches{files: places(geminiHome+"/settings.json", "./.gemini/settings.json"), read: skillsDisabled},
			room:       ampleRoom, needsTrust: true,
		},
	}
}

func openCode() Agent {
	const (
		external = "OPENCODE_DISABLE_EXTERNAL_SKILLS"
		claudes  = external + " OPENCODE_DISABLE_CLAUDE_CODE OPENCODE_DISABLE_CLAUDE_CODE_SKILLS"
	)
	own := places(
		"~/.opencode/skills", "~/.opencode/skill", "^/.opencode/skills", "^/.opencode/skill", openCodeHome+"/skills", openCodeHome+"/skill",
	)
	return Agent{
		ID: "opencode", Name: "OpenCode", Tested: "1.19.5", ProjectDir: sharedDir,
		user: openCodeHome + "/skills", signs: "./.opencode " + openCodeHome,
		habits: habits{
			places: append(own,
				place{path: "^/.claude/skills", unless: claudes}, place{path: "~/.claude/skills", unless: claudes},
				place{path: "^/" + sharedDir, unless: external}, place{path: sharedUserDir, unless: external}),
			layout: layout{depth: anyDepth, nested: true},
			parser: &parser{
				repair: blockColons, refusesTags: true, description: mayBeEmpty,
				kinds: map[string]kind{"name": text, "description": text},
			},
			duplicates: firstUsuallyWins,
			switches: switches{
				files: places(
					openCodeHome+"/config.json", openCodeHome+"/opencode.json", openCodeHome+"/opencode.jsonc", "${OPENCODE_CONFIG:-}",
					"^/opencode.json", "^/opencode.jsonc", "^/.opencode/opencode.json", "^/.opencode/opencode.jsonc",
				),
				read: skillPermissions,
			},
			room: ampleRoom,
		},
	}
}

func pi() Agent {
	return Agent{
		ID: "pi", Name: "Pi", Tested: "1.10.0", ProjectDir: sharedDir, user: piHome + "/skills", signs: piHome,
		habits: habits{
			places: places("./.pi/skills", "^/"+sharedDir, piHome+"/skills", sharedUserDir),
			layout: layout{depth: anyDepth, skipsHidden: true, skipsModules: true, ignoreFiles: []string{".gitignore", ".ignore", ".fdignore"}},
			parser: &parser{
				name:        textOrFolderName,
				kinds:       map[string]kind{"description": text | date},
				manualWords: "true", manualUnquoted: true,
			},
			duplicates: firstWins, hiddenWins: true,
			switches: switches{files: places(piHome+"/settings.json", "./.pi/settings.json"), read: skillPatterns},
			room:     ampleRoom, needsTrust: true,
		},
	}
}

func qwenCode() Agent {
	return Agent{
		ID: "qwen-code", Name: "Qwen Code", Tested: "0.24.4", ProjectDir: ".qwen/skills", keepsOwnDir: true,
		user: qwenHome + "/skills", signs: "./.qwen " + qwenHome,
		habits: habits{
			places: places("./.qwen/skills", "./"+sharedDir, qwenHome+"/skills", sharedUserDir),
			layout: layout{depth: 1},
			parser: &parser{
				exactFences: true, fallsBackToLines: true, nameRule: wordName,
				kinds: map[string]kind{
					"description": scalar | list | mapping, "model": text | date, "allowedTools": list | null, "paths": list | null,
				},
				manualWords: "true", paths: anyPaths,
			},
			duplicates: firstWins, hiddenWins: true,
			switches: switches{files: places(qwenHome+"/settings.json", "./.qwen/settings.json"), read: skillsDisabled},
			room:     ampleRoom,
		},
	}
}

func places(paths ...string) []place {
	all := make([]place, len(paths))
	for i, path := range paths {
		all[i].path = path
	}
	return all
}
