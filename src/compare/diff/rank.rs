//! Orders differences by their bearing on the failure.
//!
//! Three things add up: how often such a change breaks a build, whether it can have the failure's
//! cause, and whether the failure names it. What one log alone shows is kept only if it bears on it.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::{Difference, Kind, Standing};
use crate::finding::{Cause, Finding};
use crate::knowledge::dependencies::{owner_of_file, owner_of_name};
use crate::text::Pattern;

const NAMED: i32 = 60;
const NAMED_NEARBY: i32 = 25;
const FITS_CAUSE: i32 = 30;
const IN_FAILED_COMMAND: i32 = 5;
const UNCONFIRMED: i32 = -35;
const MOST_SYMPTOMS: usize = 20;
/// Differences among which a variable is sought that brought another about.
const LEADERS: usize = 50;

/// The failure's words, in lower case.
struct Failure<'f> {
    finding: &'f Finding,
    own: String,
    nearby: String,
}

pub(super) fn rank(differences: Vec<Difference>, finding: Option<&Finding>) -> Vec<Difference> {
    let failure = finding.map(Failure::new);

    let borne = |mut one| (failure.as_ref().map_or((0, false), |failure| failure.bearing(&mut one)), one);
    let differences: Vec<_> = differences.into_iter().map(borne).collect();
    let suspects = || differences.iter().filter(|(_, one)| one.is_confirmed() && !one.is_symptom());
    let has_suspect = suspects().next().is_some();
    let is_explained = suspects().any(|((named, fits), _)| *named == NAMED || *fits);
    let weigh = |((named, fits), one): ((i32, bool), Difference)| {
        let is_kept = match one.standing {
            Standing::Confirmed => true,
            Standing::OneSided => !is_explained && named == NAMED || !has_suspect && (fits || named > 0),
            Standing::PerhapsMoved => !has_suspect && !one.is_symptom() && (fits || named > 0),
        };
        let in_command = finding
            .and_then(|finding| finding.command.as_ref())
            .is_some_and(|command| one.changed[1].iter().any(|word| command.contains(word)));
        let bearing = named + i32::from(fits) * FITS_CAUSE + i32::from(in_command) * IN_FAILED_COMMAND;
        let score = prior(&one)
            + if one.is_symptom() { bearing / 3 } else { bearing }
            + i32::from(!one.is_confirmed()) * UNCONFIRMED;
        is_kept.then_some((score, one))
    };
    let mut scored: Vec<(i32, Difference)> = differences.into_iter().filter_map(weigh).collect();
    let order = |(score, one): &(i32, Difference)| (Reverse(*score), one.bad.as_ref().map(|side| side.line));
    scored.sort_by_key(order);

    // A variable goes before the flags and the compiler that it chose.
    for at in 0..scored.len().min(LEADERS) {
        let setting = &scored[at].1;
        let effect =
            scored[..at].iter().find(|(_, one)| one.kind != Kind::Environment && covers(setting, one));
        if let Some((score, _)) = effect.filter(|_| setting.kind == Kind::Environment) {
            scored[at].0 = score + 1;
        }
    }
    scored.sort_by_key(order);

    let (mut ranked, mut symptoms, mut seen) = (Vec::<Difference>::new(), 0, HashSet::new());
    for (_, mut one) in scored {
        if one.kind == Kind::Warning {
            let code = pattern!(r"\[(-W[\w+=#-]+)\]|warning ([A-Z]+\d+):");
            let code = one.bad.as_ref().and_then(|side| code.extract(&side.value));
            one.name = code.map_or(one.name.clone(), str::to_owned);
        }
        let is_repeat = !seen.insert((one.kind, one.name.clone()))
            || ranked.iter().take(LEADERS).any(|other| restates(&one, other));
        symptoms += usize::from(one.is_symptom() && !is_repeat);
        if !is_repeat && (!one.is_symptom() || symptoms <= MOST_SYMPTOMS) {
            ranked.push(one);
        }
    }
    ranked
}

/// Whether `one` says again, in another tool's words, what `other` has said.
fn restates(one: &Difference, other: &Difference) -> bool {
    match one.kind {
        Kind::Tool => other.kind == Kind::Tool && covers(other, one),
        Kind::Check => !other.is_symptom() && (covers(other, one) || one.name.ends_with(&other.name)),
        _ => false,
    }
}

/// Whether every word that changed in `part` changed in `whole` too.
fn covers(whole: &Difference, part: &Difference) -> bool {
    let within = |side: usize| part.changed[side].iter().all(|word| whole.changed[side].contains(word));
    part.changed.iter().any(|words| !words.is_empty()) && within(0) && within(1)
}

/// How likely such a change is to break a build, whatever the failure.
fn prior(one: &Difference) -> i32 {
    let is = |pattern: &Pattern| pattern.is_match(&one.name);
    let step = match (&one.good, &one.bad) {
        (Some(good), Some(bad)) => {
            let same =
                good.value.split('.').zip(bad.value.split('.')).take_while(|(good, bad)| good == bad).count();
            [6, 3, 0, -4][same.saturating_sub(usize::from(good.value.starts_with("0."))).min(3)]
        }
        _ => -12,
    };
    match one.kind {
        Kind::Tool if is(pattern!(r"^\S+ compiler$")) => 52 + step,
        Kind::Tool if is(compilers()) => 46 + step,
        Kind::Tool if is(pattern!(r"(?i)^(?:git|pip|npm)$")) => 10,
        Kind::Tool => 38 + step,
        Kind::Dependency => 36 + step,
        Kind::Environment
            if is(pattern!(
                r"FLAGS|^(?:CC|CXX|FC|LD|AR|LIBS?|INCLUDE)(?:_|$)|PATH$|_(?:DIR|HOME|ROOT|TARGET|ARGS)$|SDK"
            )) =>
        {
            44
        }
        Kind::Environment => 28,
        Kind::Flag if is(pattern!(r"^(?:-g|-pipe|-v|--verbose|-q|--quiet|-W(?:all|extra)|/Z[i7]|/W)$")) => 22,
        Kind::Flag => 40,
        Kind::Platform if one.name == "image's release" => 16,
        Kind::Platform => 40,
        Kind::Check => 12,
        Kind::Warning => 4,
    }
}

fn compilers() -> &'static Pattern {
    pattern!(r"(?i)compiler$|^(?:gcc|g\+\+|cc|clang|llvm|msvc|xcode|rust|toolchain)(?:-\d+)?$")
}

impl<'f> Failure<'f> {
    fn new(finding: &'f Finding) -> Self {
        let line = &finding.location.text;
        let words = || line.split(|c: char| c.is_whitespace() || "'\"`(),".contains(c));
        let owners = words().filter_map(|word| owner_of_name(word).or_else(|| owner_of_file(word)));
        let own = [&finding.summary, line].into_iter().chain(&finding.subject).chain(&finding.detail);
        let own: Vec<&str> = own.map(String::as_str).chain(owners).collect();

        // An echoed command names every flag, and a line of progress whatever was being built.
        let is_message = |text: &&String| {
            text.matches(" -").count() < 3
                && !pattern!(r"^\s*(?:Compiling|Download|Collecting|checking|-- |\+ )").is_match(text)
        };
        let lines = finding.excerpt.iter().chain(&finding.knock_on).map(|line| &line.text).filter(is_message);
        let fixes = finding.fixes.iter().flat_map(|fix| [&fix.summary].into_iter().chain(&fix.command));
        let nearby: Vec<&str> = lines.chain(fixes).chain(&finding.evidence).map(String::as_str).collect();
        let plain = |lines: Vec<&str>| lines.join("\n").to_lowercase().replace('_', "-");
        Self { finding, own: plain(own), nearby: plain(nearby) }
    }

    /// The weight of the failure's naming it, and whether it fits the cause. Also puts that into words.
    fn bearing(&self, one: &mut Difference) -> (i32, bool) {
        let names = names(one);
        let is_in = |text: &str| names.iter().any(|name| has_word(text, name));
        let cause = self.finding.cause;
        let words = one.changed.concat().join(" ");
        let kind = if one.kind == Kind::Tool && compilers().is_match(&one.name) {
            "compiler".into()
        } else {
            one.kind.to_string()
        };
        let fits = suspects(cause)
            .is_some_and(|suspects| suspects.is_match(&format!("<{kind}> {} {words}", one.name)));
        let (named, bearing) = if is_in(&self.own) {
            (NAMED, Some("the failure names it".to_owned()))
        } else if is_in(&self.nearby) {
            (NAMED_NEARBY, Some("the failure's context or remedy names it".to_owned()))
        } else {
            (0, fits.then(|| format!("such a change can cause `{cause}`")))
        };
        one.bearing = bearing.filter(|_| one.kind != Kind::Warning);
        (named, fits)
    }
}

/// The words by which a failure would refer to it, in the form of [`Failure`]'s text.
fn names(one: &Difference) -> Vec<String> {
    let words = one.changed.iter().flatten().map(String::as_str);
    let mut names: Vec<&str> = match one.kind {
        Kind::Tool | Kind::Dependency => {
            let stem = pattern!(r"(?i)^(?:lib|python3?-)?(.+?)[\d.]*(?:-dev|-devel|-sys|-src|-version)?$");
            [one.name.as_str()]
                .into_iter()
                .chain(stem.extract(&one.name))
                .chain(words.filter(|word| word.len() > 4))
                .collect()
        }
        Kind::Flag | Kind::Environment => {
            let bare = |word| pattern!(r"^(?:-Wno-|-[DUILlW]|/[DI]|-+)([^=]+)").extract(word);
            let pieces = words
                .flat_map(|word| word.split(','))
                .flat_map(|word| [word].into_iter().chain(word.split_once('=').map(|(_, value)| value)));
            let name = Some(one.name.as_str()).filter(|name| !name.starts_with(['-', '/']));
            pieces.flat_map(|piece| [piece].into_iter().chain(bare(piece))).chain(name).collect()
        }
        Kind::Platform => words.collect(),
        Kind::Check => {
            one.name.split([' ', '"']).filter(|word| word.contains(['.', '_']) || *word == one.name).collect()
        }
        Kind::Warning => pattern!(r"'([^']+)'").extract_all(&one.name).collect(),
    };
    let is_common = pattern!(
        r"(?i)^(?:[\d.]{0,4}|-?..|-Wl|all|error|compiler|found|not|yes|off|true|false|include|shared|lib|path|c)$"
    );
    names.retain(|name| !is_common.is_match(name));
    names.iter().map(|name| name.to_lowercase().replace('_', "-")).collect()
}

/// Whether `word` stands in `text` by itself, or as a library's name.
fn has_word(text: &str, word: &str) -> bool {
    text.match_indices(word).any(|(at, _)| {
        let (before, after) = (&text[..at], &text[at + word.len()..]);
        (!before.ends_with(char::is_alphanumeric) || before.ends_with("lib") || before.ends_with("-l"))
            && !after.starts_with(char::is_alphanumeric)
    })
}

/// What can bring a cause about, as a pattern over `<kind> name changed words`.
#[rustfmt::skip]
fn suspects(cause: Cause) -> Option<&'static Pattern> {
    use Cause::*;
    Some(match cause {
        MissingHeader => pattern!(r"<dependency>| [-/]I| -i(?:system|sysroot|nclude)|-nostdinc|sysroot|-stdlib|CPATH|INCLUDE|SDK|PKG_CONFIG|PREFIX| -m32| -D"),
        MissingLibrary => pattern!(r"<dependency>| -[lL]|-static|sysroot|LIB|PKG_CONFIG|PREFIX| -m32|-stdlib|-fsanitize|\.lib\b"),
        MissingPackage | WrongPath => pattern!(r"<dependency>|PATH|PREFIX|_(?:DIR|HOME|ROOT)\b|PKG_CONFIG|--with|--enable"),
        MissingTool => pattern!(r"<tool>|<compiler>|<environment> (?:PATH|CC|CXX|AR|LD)\b|-fuse-ld|linker"),
        ToolVersion | ToolCrash => pattern!(r"<tool>|<compiler>|<environment> (?:PATH|CC|CXX)\b| -O|-flto"),
        DependencyVersion | DependencyResolution => pattern!(r"<dependency>|<tool> (?i:python|node|ruby)| [-/]I| -isystem|CPATH|INCLUDE|PKG_CONFIG|PREFIX"),
        SdkMismatch => pattern!(r"<compiler>|<platform>|SDK|sysroot|DEPLOYMENT|version-min|DEVELOPER_DIR|linker"),
        UnsupportedFlag => pattern!(r"<compiler>|linker|-fuse-ld|<environment> (?:CC|CXX)\b"),
        LanguageStandard => pattern!(r"<compiler>|[-/_]std\b|STANDARD|-ansi|pedantic|permissive|_SOURCE\b|edition"),
        WarningAsError => pattern!(r"<compiler>| -W[^l]|/W|-std|-ansi|pedantic|werror|WERROR|warnings|warning_level| -O|FORTIFY|NDEBUG"),
        SourceError => pattern!(r"<compiler>|<dependency>|[-/_]std\b|-ansi|pedantic| [-/][DU]|-include|-fno-|-Werror|--cfg"),
        ArchMismatch | CpuFeature => pattern!(r"<compiler>|<platform>| -m[\w-]|[-/]arch|ARCH|target|TARGET|MACHINE"),
        AbiMismatch => pattern!(r"<dependency>|<compiler>|ABI|-stdlib|/M[DT]|_DEBUG|<tool> (?i:python|node)"),
        UndefinedSymbol => pattern!(r"<dependency>| -[lL]|\.(?:lib|a|so)\b|LIBS|as-needed|no-undefined|defs|-static|visibility|-flto|-fsanitize|-fopenmp|coverage|-pthread|-stdlib|-nostdlib|ABI| -O0|-std"),
        DuplicateSymbol => pattern!(r"<compiler>|common|inline|-std|whole-archive|-flto|/M[DT]"),
        Relocation => pattern!(r"(?i)pi[ce]\b|POSITION_INDEPENDENT|-static|-shared|mcmodel"),
        CorruptBinary => pattern!(r"<compiler>|linker|-fuse-ld|-flto"),
        LibraryNotLoaded | SymbolNotFound | LoadRefused => pattern!(r"<dependency>|rpath|RPATH|LIBRARY_PATH|PRELOAD| -[lL]"),
        RuntimeTooOld => pattern!(r"<compiler>|<platform>|LIBRARY_PATH|libc|libstdc"),
        GpuDriver | GpuArch | CudaVersion => pattern!(r"(?i)cuda|nvidia|nvcc|gencode|arch|torch"),
        CudaHostCompiler => pattern!(r"(?i)<compiler>|cuda|ccbin"),
        OutOfMemory | Timeout => pattern!(r"<compiler>|<platform>| -O|-flto| -g"),
        Network => pattern!(r"(?i)proxy|index|registry|mirror|cert|offline|url"),
        ScriptError | Packaging => pattern!(r"<dependency>|<tool> (?i:python|cmake|meson|make|auto|node|ruby)"),
        TestFailure => pattern!(r"<dependency>|<compiler>| -O|-ffast-math|NDEBUG"),
        DiskFull | Permission | ChecksumMismatch | PatchFailed | Unknown => return None,
    })
}
