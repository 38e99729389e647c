BEGIN TRANSACTION;
CREATE TABLE jarvis_schema (
	version INTEGER NOT NULL
);
INSERT INTO "jarvis_schema" VALUES(1);
CREATE TABLE jarvis_sync_logs (
	owner TEXT NOT NULL,
	key_id TEXT,
	head BIGINT NOT NULL,
	stamp TEXT NOT NULL,
	PRIMARY KEY (owner)
);
INSERT INTO "jarvis_sync_logs" VALUES('ada','00000000000000000000000000000000',3,'bfabc76c1bc21490042dc5f05e6dff16');
CREATE TABLE jarvis_sync_records (
	owner TEXT NOT NULL,
	tag TEXT NOT NULL,
	seq BIGINT,
	body BLOB,
	PRIMARY KEY (owner, tag)
);
INSERT INTO "jarvis_sync_records" VALUES('ada','aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa',NULL,NULL);
INSERT INTO "jarvis_sync_records" VALUES('ada','bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb',2,X'6B657074');
INSERT INTO "jarvis_sync_records" VALUES('ada','cccccccccccccccccccccccccccccccc',3,X'666F7267657474696E67');
CREATE TABLE jarvis_sync_stamps (
	owner TEXT NOT NULL,
	stamp TEXT NOT NULL,
	PRIMARY KEY (owner, stamp)
);
INSERT INTO "jarvis_sync_stamps" VALUES('ada','be7f57ea3fc8ba5be486201e007b0f35');
INSERT INTO "jarvis_sync_stamps" VALUES('ada','6eaf8384d1fbd0385dd9698fd19cea8a');
INSERT INTO "jarvis_sync_stamps" VALUES('ada','bfabc76c1bc21490042dc5f05e6dff16');
CREATE TABLE jarvis_tokens (
	id TEXT NOT NULL,
	digest TEXT NOT NULL,
	owner TEXT NOT NULL,
	label TEXT NOT NULL,
	created DOUBLE NOT NULL,
	expires DOUBLE,
	PRIMARY KEY (id),
	UNIQUE (digest)
);
INSERT INTO "jarvis_tokens" VALUES('df2de957cd46','df2de957cd464132b020d11cc8ba772c5cc6d893a5d6ee2722876a729b0a4353','ada','phone',1.79908177977407598494e+09,NULL);
CREATE INDEX jarvis_sync_records_in_order ON jarvis_sync_records (owner, seq);
COMMIT;
