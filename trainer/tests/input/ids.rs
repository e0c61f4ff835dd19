//! Which columns hold users and items, and which ids are none.

use crate::{HISTORIES, assert_has, events, events_of, log_of, mixed, read, read_for, refusal};

#[test]
fn placeholders_are_not_ids() {
    let file = "user,item\nann,tea\nNULL,tea\nguest,jam\nann,NONE\nbo,NA\nbo,nan\n";
    let (log, summary) = read(file, "");
    assert_eq!(events(&log), ["ann/tea"]);
    assert_has(&summary.to_string(), &[r#"not ids   "NA", "NONE", "NULL", "guest", "nan""#]);
    assert_eq!(read(file, "--exact-ids").1.events, 6);
    assert_eq!(events_of("user,item\n1,NA\nNA,NL\n2,DE\n", ""), ["1/NA", "2/DE"]);
}

#[test]
fn a_guest_account_is_not_one_person() {
    let with_guest = |id: &str, rows| {
        log_of("user,item", |user, item| format!("{user},{item}"))
            + &format!("{id},101\n").repeat(rows)
    };
    for (id, rows, is_guest) in [("0", 20, true), ("99999", 50, true), ("99999", 45, false)] {
        let summary = read(with_guest(id, rows), "").1;
        assert_eq!(
            (summary.guest_rows, summary.users),
            if is_guest { (rows, 30) } else { (0, 31) }
        );
    }
    assert_eq!(read_for(HISTORIES, with_guest("0", 99), "").unwrap().1.users, 31);
}

#[test]
fn damaged_ids_are_named_as_such() {
    for id in ["9.78014E+12", "\"9,78014E+12\"", "1e+15"] {
        assert_has(
            &refusal(format!("user,isbn\na,{id}\n"), ""),
            &["spreadsheet", "scientific notation"],
        );
    }
    assert_eq!(events_of("user,item\n1e+05,7\n", ""), ["1e+05/7"]);
    let twins = "user,item\na,7\na,8\nb,7.0\nb,8.0\n";
    assert_has(&refusal(twins, ""), &[r#"the item "7" is also there as "7.0""#, "pandas"]);
    assert_eq!(read(twins, "--exact-ids").1.items, 4);
    assert_eq!(read("user,item\na,7.0\nb,1E5\n", "").1.items, 2);
    assert_has(&read("user,item\na,7.0\n", "").1.to_string(), &["end in \".0\""]);
}

#[test]
fn orders_and_sessions_stand_for_users() {
    let columns = |header: &str, row: fn(usize, usize) -> String| {
        let used = read(log_of(header, row), "").1.columns;
        used.iter().map(|used| used.name.clone().unwrap()).collect::<Vec<_>>().join(",")
    };
    let pair = |user, item| format!("{user},{item}");
    for header in ["order_id,product_id", "Transaction,Item", "userID,placeID"] {
        assert_eq!(columns(header, pair), header);
    }
    let shop = |user, item| format!("#{user},c{user}@example.com,Thing {item},S{item},");
    assert_eq!(
        columns("Name,Email,Lineitem name,Lineitem sku,Device ID", shop),
        "Email,Lineitem sku"
    );
    assert_eq!(
        columns("order,sku,session_id", |user, item| format!("{user},{item},")),
        "order,sku"
    );
}

#[test]
fn a_missing_user_is_asked_for_among_the_columns_that_could_serve() {
    let loans = log_of("branch,borrower,item,due,device_id", |user, item| {
        format!("main,{user},{item},2024-01-{user:02},")
    });
    assert!(
        refusal(loans, "")
            .starts_with("log:1: found no user among columns 2 \"borrower\"; pass --user-column")
    );

    let sessions = log_of("session_id,user_id,item_id", |user, item| {
        format!("{user},{},{item}", if user % 3 == 0 { user.to_string() } else { "NA".into() })
    });
    assert_has(
        &refusal(&sessions, ""),
        &["100 of 150 rows have no user", "1 \"session_id\"", "--user-column 2"],
    );
    assert_eq!(crate::answered(&sessions, "").0, "--user-column 2");
    assert_eq!(
        ["--user-column 1", "--user-column 2"].map(|flags| read(&sessions, flags).1.users),
        [30, 10]
    );
}

#[test]
fn a_log_that_cannot_teach_is_refused_with_its_likely_cause() {
    let lonely = log_of("user,item,who", |user, item| format!("{user}-{item},{item},p{user}"));
    assert_has(&refusal(lonely, ""), &["each of the 150 users has just one item", "3 \"who\""]);
    for verbs in [["view", "purchase"], ["voir", "acheter"]] {
        let file =
            log_of("", |user, item| format!("u{user},{},p{item}", mixed(&verbs, user, item)));
        assert_has(
            &refusal(&file, ""),
            &["look like kinds of event", "--item-column", "3 \"p108\""],
        );
        let flags = format!("--item-column 3 --event-column 2 --likes {}", verbs[1]);
        assert_eq!(read(&file, &flags).1.items, 12);
    }
}

#[test]
fn one_persons_export_is_a_history() {
    let history = |file, flags| read_for(HISTORIES, file, flags).map(|(log, _)| events(&log));
    let export = "Book Id,Title,Author,My Rating,Date Read\n7,Emma,Austen,5,1970/03/02\n8,Persuasion,Austen,2,1970/03/01\n";
    assert_eq!(history(export, "").unwrap(), ["owner/8=2@5097600000", "owner/7=5@5184000000"]);
    assert_eq!(
        history("title\ngreen tea\nrye bread\n", "").unwrap(),
        ["owner/green tea", "owner/rye bread"]
    );
    assert_eq!(history("7\n8\n", "").unwrap(), ["owner/7", "owner/8"]);
    let several = "who,item\nann,7\nann,8\nbo,9\n";
    assert_has(&history(several, "").unwrap_err(), &["found no user", "--user-column none"]);
    assert_eq!(history(several, "--user-column none").unwrap().len(), 3);
    assert_has(&refusal(export, ""), &["one person's rows"]);
}
