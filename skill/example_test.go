package skill_test

import (
	"fmt"
	"log"

	"skillpkg/skill"
)

func ExampleValidate() {
	tree, err := skill.NewTree([]skill.File{
		{Path: "SKILL.md", Data: []byte("---\nname: deploy\ndescription: Use when: releasing\n---\nRun the checks.\n")},
	})
	if err != nil {
		log.Fatal(err)
	}
	_, problems := skill.Validate(tree, "deploy")
	errs, _ := problems.Judge(skill.Standard)
	for _, problem := range errs {
		fmt.Println(problem)
	}
	// Output: SKILL.md:3: the value of description is not valid YAML without quotes; write description: "Use when: releasing"
}

func ExampleParseRef() {
	ref, err := skill.ParseRef("ghcr.io/acme/skills/pdf@^1.2")
	if err != nil {
		log.Fatal(err)
	}
	version, _ := skill.VersionOfTag("v1.4.0")
	fmt.Println(ref.Name, ref.Source.Namespace(), ref.Range.Allows(version))
	// Output: pdf ghcr.io/acme/skills true
}

func ExamplePrompt() {
	fmt.Print(skill.Prompt([]skill.Listing{{Name: "pdf", Description: "Reads & fills PDFs.", Location: "/skills/pdf/SKILL.md"}}))
	// Output:
	// <available_skills>
	// <skill>
	// <name>
	// pdf
	// </name>
	// <description>
	// Reads &amp; fills PDFs.
	// </description>
	// <location>
	// /skills/pdf/SKILL.md
	// </location>
	// </skill>
	// </available_skills>
}
