//! Tokens that the owner hands out, each with a name and limits. Only their hashes are kept.

use std::{fs::File, time::SystemTime};

use serde::{Deserialize, Serialize};

use crate::{Error, Home, Result, Site, random_id};

const FILE: &str = "tokens.json";
const FORMAT: u32 = 1;
const MAX_NAME_BYTES: usize = 32;

/// What the audit log calls whoever has the home's own token or its socket.
pub const OWNER: &str = "owner";

/// What is stored of a token.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[serde(deny_unknown_fields)]
pub struct NamedToken {
    /// Its name.
    pub name: String,
    /// What [`hash_token`] gives for it.
    pub sha256: String,
    /// Whether it may only look.
    pub read_only: bool,
    /// The sites that it is limited to; empty for no such limit.
    pub sites: Vec<Site>,
    /// When it was made.
    #[serde(with = "humantime_serde")]
    pub created: SystemTime,
}

#[derive(Deserialize, Serialize)]
struct Stored<T> {
    version: u32,
    tokens: T,
}

/// A token is random and long, so a fast hash without salt is enough.
pub fn hash_token(token: &str) -> String {
    crate::sha256_hex(token)
}

fn parse(text: &str) -> std::result::Result<Vec<NamedToken>, String> {
    let damaged =
        |error| format!("the file is damaged ({error}); repair it, or delete it to revoke all");
    let stored: Stored<serde_json::Value> = serde_json::from_str(text).map_err(damaged)?;
    if stored.version > FORMAT {
        return Err(format!("format {} is from a newer tabwire; upgrade this one", stored.version));
    }
    serde_json::from_value(stored.tokens).map_err(damaged)
}

impl Home {
    /// Every named token, oldest first.
    pub fn named_tokens(&self) -> Result<Vec<NamedToken>> {
        let parsed = self.read(FILE)?.map_or(Ok(Vec::new()), |text| parse(&text));
        parsed.map_err(Error::at(&self.path(FILE)))
    }

    /// Makes a token and returns it. It cannot be read again.
    pub fn create_token(&self, name: &str, read_only: bool, sites: Vec<Site>) -> Result<String> {
        let token = random_id() + &random_id();
        let (sha256, created) = (hash_token(&token), SystemTime::now());
        self.change_tokens(|tokens| {
            let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
            if !(1..=MAX_NAME_BYTES).contains(&name.len()) || !name.chars().all(is_plain) {
                return Err(format!("a name is 1 to {MAX_NAME_BYTES} letters, digits, - and _"));
            }
            let is_same = |other: &str| other.eq_ignore_ascii_case(name);
            if is_same(OWNER) || tokens.iter().any(|token| is_same(&token.name)) {
                return Err(format!("the name {name:?} is taken; choose another, or revoke it"));
            }
            tokens.push(NamedToken { name: name.into(), sha256, read_only, sites, created });
            Ok(())
        })?;
        Ok(token)
    }

    /// Forgets a token.
    pub fn revoke_token(&self, name: &str) -> Result<()> {
        self.change_tokens(|tokens| {
            let place = tokens.iter().position(|token| token.name == name);
            let missing = || format!("no token is named {name:?}; see `tabwire token list`");
            tokens.remove(place.ok_or_else(missing)?);
            Ok(())
        })
    }

    /// Changes take turns, so that one cannot bring back what another has revoked.
    fn change_tokens(
        &self,
        change: impl FnOnce(&mut Vec<NamedToken>) -> std::result::Result<(), String>,
    ) -> Result<()> {
        self.create()?;
        let (path, lock_path) = (self.path(FILE), self.path("tokens.lock"));
        let lock = File::create(&lock_path).map_err(Error::at(&lock_path))?;
        lock.lock().map_err(Error::at(&lock_path))?;
        let mut tokens = self.named_tokens()?;
        change(&mut tokens).map_err(Error::at(&path))?;
        let json = serde_json::to_vec_pretty(&Stored { version: FORMAT, tokens });
        self.write(FILE, &json.map_err(Error::at(&path))?)
    }
}
