"""Server settings for Server.start. Combine them with `|`."""

PASSWORD = "lab-password"

NOSASL = {"hive.server2.authentication": "NOSASL"}

ASYNC_COMPILE = {"hive.server2.async.exec.async.compile": "true"}

# Any user name, with PASSWORD.
CUSTOM_AUTH = {
    "hive.server2.authentication": "CUSTOM",
    "hive.server2.custom.authentication.class": "unskew.lab.OnePassword",
}

# SQL-standard authorization, whose whitelist refuses settings it does not know. Hive only.
RESTRICTED = {
    "hive.security.authorization.enabled": "true",
    "hive.security.authorization.manager": (
        "org.apache.hadoop.hive.ql.security.authorization.plugin.sqlstd.SQLStdHiveAuthorizerFactory"
    ),
    "hive.security.authenticator.manager": "org.apache.hadoop.hive.ql.security.SessionStateUserAuthenticator",
    # One of the lab's session settings is outside the default list.
    "hive.security.authorization.sqlstd.confwhitelist.append": r"mapreduce\.job\.reduces",
}
