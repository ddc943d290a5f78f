-- For what would otherwise read a whole table, and so slow down with the years.

-- The list of chats.
DROP INDEX sessions_by_parent;
CREATE INDEX sessions_by_parent ON sessions (parent, updated);

-- The facts that a new chat starts with.
CREATE INDEX memories_to_pin ON memories (scope, importance, time)
WHERE kind IN ('note', 'fact') AND superseded_at IS NULL AND NOT outside;

-- Forgetting looks here for each chat that it touches.
CREATE INDEX changes_by_session ON changes (session);

-- So does each file that the owner adds to the notes.
CREATE INDEX note_files_by_path ON note_files (path);
