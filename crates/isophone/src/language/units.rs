//! The English names of currencies, units and months.

pub(crate) const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

#[derive(Clone, Copy)]
pub(crate) struct Currency {
    pub one: &'static str,
    pub many: &'static str,
    pub hundredths: &'static [&'static str],
}

pub(crate) fn currency(sign: &str) -> Option<Currency> {
    let (one, many, hundredths): (_, _, &[&str]) = match sign {
        "$" => ("dollar", "dollars", &["cents"]),
        "£" => ("pound", "pounds", &["pence", "P"]),
        "€" => ("euro", "euros", &["cents"]),
        "¥" => ("yuan", "yen", &["sen"]),
        "₹" => ("rupee", "rupees", &["paise"]),
        _ => return None,
    };
    Some(Currency { one, many, hundredths })
}

/// Each symbol with its readings. `*` is the plural's "s", and a word in capitals is said letter by letter.
const UNITS: &str = "\
    km/h=kilometer* per hour|kilometer* an hour|KMH;kph=kilometer* per hour|kilometer* an hour|KPH;\
    mph=mile* per hour|mile* an hour|MPH;m/s=meter* per second|meter* a second;\
    km²=square kilometer*;m²=square meter*|meter* squared;m³=cubic meter*|meter* cubed;\
    km=kilometer*|KM|K;cm=centimeter*|CM;mm=millimeter*|MM|mil;nm=nanometer*;m=meter*|million|mile*|minute*|M;\
    mi=mile*;ft=feet|foot;yd=yard*;yds=yards;\
    kg=kilogram*|kilo*|KG;mg=milligram*|MG;g=gram*|G;lb=pound*;lbs=pound*;oz=ounce*;\
    ml=milliliter*|ML|mil;l=liter*|L;\
    ms=millisecond*|MS;sec=second*|sec;secs=seconds;min=minute*|min;mins=minutes;h=hour*|H;hr=hour*;hrs=hours;\
    yr=year*;yrs=years;\
    hz=hertz;khz=kilohertz;mhz=megahertz;ghz=gigahertz;db=decibel*|DB;\
    kb=kilobyte*|KB|K;mb=megabyte*|MB|meg*;gb=gigabyte*|GB|gig*;tb=terabyte*|TB;\
    kwh=kilowatt hour*;kw=kilowatt*;w=watt*|W;v=volt*|V;kcal=calorie*;\
    k=K|thousand|grand;bn=billion;p=P|pence;¢=cent*;€=euro*;$=dollar*;£=pound*;\
    usd=dollar*|US dollar*|USD;eur=euro*;gbp=pound*|GBP;%=percent;\
    °c=degree* celsius|degree*|degree* C|degree* centigrade|celsius;℃=degree* celsius|degree*;\
    °f=degree* fahrenheit|degree*|degree* F|fahrenheit;°=degree*;²=squared;³=cubed;\
    a.m.=AM|in the morning;p.m.=PM|in the afternoon|in the evening;am=AM|am;pm=PM";
const SCALES: &str = "thousand=thousand;million=million;billion=billion;trillion=trillion;\
                      k=thousand|K|grand;m=million|M;mn=million;b=billion|B;bn=billion";

/// The readings of the symbol that `text` starts with, and its length.
fn leading(text: &str, table: &'static str) -> Option<(impl Iterator<Item = &'static str>, usize)> {
    let rest = text.strip_prefix([' ', '\u{a0}', '\u{202f}', '-']).unwrap_or(text);
    let starts = |symbol: &str| {
        let Some((start, after)) = rest.split_at_checked(symbol.len()) else { return false };
        let goes_on = after.starts_with(|next: char| next.is_alphanumeric() || "'’".contains(next));
        start.eq_ignore_ascii_case(symbol) && !goes_on
    };
    let (symbol, names) = table
        .split(';')
        .filter_map(|entry| entry.split_once('='))
        .filter(|entry| starts(entry.0))
        .max_by_key(|entry| entry.0.len())?;
    Some((names.split('|'), text.len() - rest.len() + symbol.len()))
}

/// The unit after a number. It may be singular after any number, as in "a 5 km run".
pub(crate) fn unit(text: &str, is_one: bool) -> Option<(Vec<String>, usize)> {
    let (names, length) = leading(text, UNITS)?;
    let endings = if is_one { ["", ""] } else { ["s", ""] };
    Some((names.flat_map(|name| endings.map(|ending| name.replace('*', ending))).collect(), length))
}

/// The word between a sum of money and its unit, as in "$2 million" and "£5k".
pub(crate) fn scale(text: &str) -> Option<(Vec<String>, usize)> {
    leading(text, SCALES).map(|(names, length)| (names.map(str::to_owned).collect(), length))
}
