//! Splits a line into words. Selectors and scripts keep their `#`, quotes and backslashes.

use tabwire_client::{Error, Result};

/// Quotes around a word, or around the value in `--flag="…"`, are taken off.
///
/// Within a word, as in `role=button[name="Save all"]`, they hold it together and stay.
pub fn split(line: &str) -> Result<Vec<String>> {
    let (mut words, mut letters) = (Vec::new(), line.chars().peekable());
    loop {
        while letters.next_if(|letter| letter.is_whitespace()).is_some() {}
        if letters.peek().is_none() {
            return Ok(words);
        }
        let mut word = String::new();
        while let Some(letter) = letters.next_if(|letter| !letter.is_whitespace()) {
            let is_apostrophe = letter == '\'' && word.ends_with(char::is_alphanumeric);
            if !matches!(letter, '"' | '\'') || is_apostrophe {
                word.push(letter);
                continue;
            }
            let is_value = word.starts_with("--") && word.find('=') == Some(word.len() - 1);
            let kept = (!word.is_empty() && !is_value).then_some(letter);
            word.extend(kept);
            loop {
                match letters.next() {
                    None => return Err(Error::invalid(format!("a {letter} is not closed"))),
                    Some(next) if next == letter => break,
                    Some('\\') if letter == '"' && matches!(letters.peek(), Some('"' | '\\')) => {
                        word.extend(kept.map(|_| '\\'));
                        word.extend(letters.next());
                    }
                    Some(next) => word.push(next),
                }
            }
            word.extend(kept);
        }
        words.push(word);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn selectors_need_no_quoting() {
        let line = r#"#save role=button[name="Save \"all\""] C:\a.txt don't '' --text="a b""#;
        let button = r#"role=button[name="Save \"all\""]"#;
        assert_eq!(split(line).unwrap(), ["#save", button, r"C:\a.txt", "don't", "", "--text=a b"]);
        assert!(split("fill 'open").is_err());
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_words_can_be_quoted(words in prop::collection::vec(r#"[a-c"'\\ =é-]*"#, 0..4)) {
            let quote = |word: &String| word.replace('\\', r"\\").replace('"', "\\\"");
            let line: String = words.iter().map(|word| format!("\"{}\" ", quote(word))).collect();
            prop_assert_eq!(split(&line).unwrap(), words);
        }
    }
}
