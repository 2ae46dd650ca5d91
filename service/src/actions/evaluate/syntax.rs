//! Reads enough of a script's text to choose how to run it. Chrome's parser has the last word.

/// Words that begin statements. The first three would also compile in a wrapper, and declare nothing.
const STATEMENTS: [&str; 12] =
    ["class", "let", "eval", "const", "var", "if", "for", "while", "do", "switch", "try", "throw"];

/// Whether the source may be a function or may build an object, and declares nothing.
pub fn is_worth_wrapping(source: &str) -> bool {
    let code = skip_comments(source).trim_end().trim_end_matches(';');
    let (word, rest) = match first_word(code) {
        ("async", rest) => first_word(rest),
        split => split,
    };
    match word {
        "function" => skip_comments(rest.trim_start_matches('*')).starts_with('('),
        _ if STATEMENTS.contains(&word) => false,
        _ if code.starts_with(['{', '(']) && code.contains('{') => true,
        _ => {
            // A function's body may have semicolons; one before it ends a statement.
            let (head, body) = code.split_once("=>").unwrap_or((code, ""));
            !head.contains(';') && (!body.is_empty() || head.contains(['[', '{']))
        }
    }
}

/// Whether to run the source as the console does, where `await` works at the top and a name can be
/// declared again.
pub fn needs_console(source: &str) -> bool {
    ["await", "let ", "const ", "class "].iter().any(|word| source.contains(word))
}

/// Whether the source is this function, but for comments, brackets around it and semicolons.
pub fn is_nothing_but(source: &str, function: &str) -> bool {
    source.split_once(function).is_some_and(|(before, after)| {
        has_only(before, &['(', ';']) && has_only(after, &[')', ';'])
    })
}

fn has_only(mut code: &str, marks: &[char]) -> bool {
    while let Some(rest) = skip_comments(code).strip_prefix(marks) {
        code = rest;
    }
    skip_comments(code).is_empty()
}

/// The word that `code` starts with, and the code after it.
fn first_word(code: &str) -> (&str, &str) {
    let rest = code.trim_start_matches(|c: char| c.is_alphanumeric() || "_$".contains(c));
    (&code[..code.len() - rest.len()], skip_comments(rest))
}

fn skip_comments(mut code: &str) -> &str {
    loop {
        code = code.trim_start();
        let end = match code.get(..2) {
            Some("//") => "\n",
            Some("/*") => "*/",
            _ => return code,
        };
        code = code[2..].split_once(end).map_or("", |(_, rest)| rest);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn comments_change_nothing(gap in r"( |\n|//[é{;=>/*]{0,4}\n|/\*[é{;=>/]{0,4}\*/){1,3}") {
            for (code, wanted) in [
                ("_function_f() {}", false),
                ("_async_function_*_f() {}", false),
                ("_let_[a] = [1]", false),
                ("_class_A {}", false),
                ("_async_function_() {}", true),
                ("_letters.map(a => a)", true),
                ("_{a: 1};", true),
                ("_1 + 1", false),
            ] {
                prop_assert_eq!(is_worth_wrapping(&code.replace('_', &gap)), wanted, "{}", code);
            }
            for (code, wanted) in [("_(_() => f_)_;_", true), ("_(() => f)_()", false), ("g_(() => f)", false)] {
                prop_assert_eq!(is_nothing_but(&code.replace('_', &gap), "() => f"), wanted, "{}", code);
            }
        }
    }
}
