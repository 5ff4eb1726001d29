//! `which`'s report: the chain from a name to its program, in each format.

use super::markdown::{block, section};
use super::text::render;
use super::{json_with, printable};
use crate::machine::path;
use crate::schema::which as schema;
use crate::toolchain::which::{Answer, End, Program};

fn chain(program: &Program) -> Vec<String> {
    let steps = program.chain.steps.iter().enumerate().map(|(index, step)| {
        let note = step.note.as_ref().map(|note| format!(": {note}")).unwrap_or_default();
        format!("  {} {} ({}{note})", if index == 0 { ' ' } else { '→' }, step.path, <&str>::from(step.kind))
    });
    steps.chain([format!("    {}", ending(program))]).collect()
}

fn ending(program: &Program) -> String {
    match (&program.chain.end, &program.version.line) {
        (End::Unknown(_), _) => "cannot be followed further".into(),
        (End::Broken(reason), _) => format!("it {reason}"),
        (End::Reached, Some(line)) => format!("version: {line}"),
        (End::Reached, None) => "version unknown".into(),
    }
}

fn lines(answer: &Answer) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some(program) = &answer.program {
        lines.push(format!("{} runs", answer.name));
        lines.extend(chain(program));
    }
    if !answer.shadowed.is_empty() {
        lines.extend([String::new(), "it shadows, later on PATH".into()]);
    }
    for other in &answer.shadowed {
        let ends: Vec<&str> = other.chain.steps.iter().map(|step| step.path.as_str()).collect();
        let real = ends[1..].last().map(|real| format!(" → {real}")).unwrap_or_default();
        let is_same = answer.program.as_ref().is_some_and(|program| program.chain.real == other.chain.real);
        lines.push(format!(
            "    {}{real} ({})",
            ends[0],
            if is_same { "the same program".into() } else { ending(other) }
        ));
    }
    if let Some(driver) = &answer.driver {
        lines.push(String::new());
        let compiler = &driver.compiler;
        match &driver.program {
            None => lines.push(format!("the compiler `{compiler}` uses its own built-in assembler")),
            Some(program) if driver.is_same => lines.push(format!(
                "the compiler `{compiler}` picks the same program, as {}",
                program.chain.steps[0].path
            )),
            Some(program) => {
                lines.push(format!("the compiler `{compiler}` picks another"));
                lines.extend(chain(program));
            }
        }
        lines.extend(
            answer
                .program
                .as_ref()
                .filter(|_| driver.program.is_some())
                .and_then(|own| advice(own, driver.is_same)),
        );
    }
    lines
}

/// What it takes to change the compiler's choice.
fn advice(program: &Program, is_picked: bool) -> Option<String> {
    let first = &program.chain.steps[0].path;
    if !is_picked {
        let folder = path::parent(first);
        return Some(format!(
            "to make it pick {first}, give it `-B{folder}/`, and no `-fuse-ld` or `--ld-path`"
        ));
    }
    let wrapped =
        format!("so naming {first} in `-B` or `-fuse-ld` changes nothing: name another real program there");
    program.chain.is_scripted().then_some(wrapped)
}

pub(crate) fn text(answer: &Answer) -> String {
    let lines: Vec<String> = lines(answer).iter().map(|line| printable(line).replace('\n', " ")).collect();
    let findings = answer.report.findings.iter().map(|finding| render(finding, true));
    let parts = [lines.join("\n").trim_start().to_owned()]
        .into_iter()
        .filter(|part| !part.is_empty())
        .chain(findings);
    parts.collect::<Vec<_>>().join("\n\n") + "\n"
}

pub(crate) fn markdown(answer: &Answer) -> String {
    let mut lines = block("## What really runs", self::lines(answer).into_iter());
    lines.extend(answer.report.findings.iter().flat_map(section));
    lines[1..].join("\n") + "\n"
}

pub(crate) fn json(answer: &Answer) -> String {
    let driver = answer.driver.as_ref().map(|driver| schema::Driver {
        compiler: &driver.compiler,
        same: driver.is_same,
        program: driver.program.as_ref().map(stored).unwrap_or_default(),
    });
    let which = schema::Which {
        name: &answer.name,
        program: answer.program.as_ref().map(stored).unwrap_or_default(),
        shadowed: answer.shadowed.iter().map(stored).collect(),
        driver,
    };
    json_with(&answer.report, which)
}

fn stored(program: &Program) -> schema::Program<'_> {
    let steps = &program.chain.steps;
    schema::Program {
        chain: steps
            .iter()
            .map(|step| schema::Step { path: &step.path, kind: step.kind.into(), note: step.note.as_deref() })
            .collect(),
        real_path: program.chain.runnable().and(steps.last()).map(|step| step.path.as_str()),
        program_version: program.version.line.as_deref(),
    }
}
